// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Not libcrypto's NCONF, which joins lines, drops quotes and expands variables where nobody expects
 * it, and cannot say on which line a setting stands.
 */
#include "conf_file.h"

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "table.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A file is read once, so that its settings survive a chroot or a loss of privileges. */
struct conf_file {
    struct conf_file *next;
    char *values[RR_SETTINGS_END];
    unsigned int lines[RR_SETTINGS_END]; /* where each was given, or 0 */
    char path[];
};

/* Only ever grows, so it needs no lock: the provider asks from under libcrypto's own. */
static _Atomic(struct conf_file *) files;

#define BLANKS " \t"
#define FORM "write each setting as \"name = value\", on one line, with no section"

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static bool ends_line(const char *text)
{
    return !*text || *text == '#';
}

/* Leaves in `value` what its quotes enclose. */
static regrsa_status unquote(char *value)
{
    const char quote = *value;
    char *from = value + 1;

    for (; *from != quote; *value++ = *from++) {
        if (!*from)
            return rr_fail_hint(REGRSA_ERR_FORMAT, FORM, "a quote is not closed");
        if (*from == '\\' && *++from != '\\' && *from != quote)
            return rr_fail_hint(REGRSA_ERR_FORMAT, "write it twice to mean a backslash",
                                "a backslash escapes neither a quote nor a backslash");
    }
    if (!ends_line(skip_blanks(from + 1)))
        return rr_fail_hint(REGRSA_ERR_FORMAT, FORM, "there is text after the closing quote");
    *value = '\0';
    return REGRSA_OK;
}

/* Drops a comment and the blanks before it. Refuses what a shell would not take as it stands. */
static regrsa_status trim_unquoted(char *value)
{
    char *end = value + strcspn(value, "#$\\\"");

    if (!ends_line(end) || (*end == '#' && end > value && !strchr(BLANKS, end[-1])))
        return rr_fail_hint(REGRSA_ERR_FORMAT, "put the value in quotes to have it taken as it is",
                            "the value has a %c, and is not in quotes", *end);
    while (end > value && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return REGRSA_OK;
}

static regrsa_status take_setting(struct conf_file *file, const char *name, const char *value,
                                  unsigned int number)
{
    const regrsa_setting_info *setting;

    for (size_t i = 0; (setting = regrsa_setting_at(i)); i++) {
        if (strcmp(name, setting->name) == 0)
            break;
    }
    if (!setting)
        return rr_fail_hint(REGRSA_ERR_ARGUMENT, "regrsa(1) lists the settings",
                            "unknown setting \"%s\"", name);
    if (file->lines[setting->id])
        return rr_fail_hint(REGRSA_ERR_FORMAT, "remove one of the two",
                            "%s is already set on line %u", name, file->lines[setting->id]);
    file->lines[setting->id] = number;
    if (!*value)
        return REGRSA_OK;
    RR_TRY(rr_setting_check(setting->id, value));
    if (setting->is_path && *value != '/')
        return rr_fail(REGRSA_ERR_ARGUMENT, "%s must be an absolute path, not \"%s\"", name, value);
    file->values[setting->id] = strdup(value);
    return file->values[setting->id] ? REGRSA_OK : rr_fail_memory();
}

static regrsa_status take_line(struct conf_file *file, char *line, unsigned int number)
{
    char *name = skip_blanks(line);
    char *name_end = name + strcspn(name, BLANKS "=");
    char *equals = skip_blanks(name_end);

    if (ends_line(name))
        return REGRSA_OK;
    if (*name == '[')
        return rr_fail_hint(REGRSA_ERR_FORMAT, FORM, "a section, which nothing would read");
    if (*equals != '=')
        return rr_fail_hint(REGRSA_ERR_FORMAT, FORM, "not a setting");

    char *value = skip_blanks(equals + 1);
    *name_end = '\0';
    RR_TRY(*value == '"' || *value == '\'' ? unquote(value) : trim_unquoted(value));
    return take_setting(file, name, value, number);
}

static regrsa_status take_lines(struct conf_file *file, char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    for (unsigned int number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');

        *end = '\0';

        const regrsa_status status = take_line(file, line, number);
        if (status != REGRSA_OK) {
            const char *hint = regrsa_error_hint();

            return rr_fail_hint(status, hint, "line %u: %s", number, regrsa_error_detail());
        }
        line = next;
    }
    return REGRSA_OK;
}

static regrsa_status parse(struct conf_file *file)
{
    char *text;
    size_t size;
    regrsa_status status = rr_read_text(&text, &size, file->path, "the settings file");

    if (status == REGRSA_ERR_PERMISSION)
        rr_set_hint("let every user read it and search its directory; it holds no secret");
    if (status != REGRSA_OK)
        return status;
    if (strlen(text) == size)
        status = take_lines(file, text);
    else
        status = rr_fail_hint(REGRSA_ERR_FORMAT, "save it as UTF-8", "it is UTF-16, or not text");
    free(text);
    return status == REGRSA_OK ? REGRSA_OK : rr_fail_in_file(status, file->path);
}

/* Not so a link that leads nowhere, or a file in a directory that is closed to this user. */
static bool is_absent(const char *path)
{
    struct stat about;

    return lstat(path, &about) != 0 && errno == ENOENT;
}

static regrsa_status find_or_read(const struct conf_file **found)
{
    const char *named = secure_getenv("REGRSA_CONF");
    const char *path = named && *named ? named : REGRSA_DEFAULT_CONF;

    for (*found = files; *found; *found = (*found)->next) {
        if (strcmp((*found)->path, path) == 0)
            return REGRSA_OK;
    }

    RR_KEEP_HOST_STATE;
    struct conf_file *file = calloc(1, sizeof(*file) + strlen(path) + 1);
    if (!file)
        return rr_fail_memory();
    memcpy(file->path, path, strlen(path) + 1);

    const regrsa_status status = path != named && is_absent(path) ? REGRSA_OK : parse(file);
    if (status != REGRSA_OK) {
        for (int setting = 0; setting < RR_SETTINGS_END; setting++)
            free(file->values[setting]);
        free(file);
        return status;
    }
    while (!atomic_compare_exchange_weak(&files, &file->next, file))
        continue;
    *found = file;
    return REGRSA_OK;
}

regrsa_status rr_conf_file_check(void)
{
    const struct conf_file *file;

    return find_or_read(&file);
}

const char *rr_conf_file_get(regrsa_setting setting)
{
    const struct conf_file *file;

    return find_or_read(&file) == REGRSA_OK && file ? file->values[setting] : NULL;
}
