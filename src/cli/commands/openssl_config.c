/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/input.h"
#include "cli/io/report.h"

#include <openssl/conf.h>
#include <openssl/crypto.h>

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The system's openssl.cnf, which the output adds to. */
struct base {
    char path[PATH_MAX];
    CONF *conf; /* NULL if there is no such file */
    bool is_included;
};

/* Looks where installing puts the provider, and then where building does. */
static bool find_module(char module[PATH_MAX])
{
    static const char *const places[] = {RR_MODULE_FROM_BINDIR, "../provider/regrsa.so"};
    char command[PATH_MAX];
    char candidate[2 * PATH_MAX];

    if (!realpath("/proc/self/exe", command))
        return rr_refuse_errno("cannot find this command's own directory");
    *strrchr(command, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        (void)snprintf(candidate, sizeof candidate, "%s/%s", command, places[i]);
        if (realpath(candidate, module))
            return true;
    }
    return rr_refuse("install it, or name it with --module FILE",
                     "cannot find the provider at \"%s/%s\"", command, places[0]);
}

/* Inside quotes, OpenSSL gives no meaning to $, # or white space. */
static bool print_quoted(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c))
            return rr_refuse("rename it", "cannot write \"%s\": it has a control character", text);
        (void)fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    }
    return true;
}

/* A server has its own working directory. Symbolic links are left for it to follow. */
static bool print_path(FILE *out, const char *name, const char *path)
{
    char directory[PATH_MAX] = "";

    if (*path != '/' && !getcwd(directory, sizeof directory))
        return rr_refuse_errno("cannot find the current directory");
    (void)fprintf(out, "%s = \"", name);
    return print_quoted(out, directory) && print_quoted(out, *path == '/' ? "" : "/") &&
           print_quoted(out, path) && fputs("\"\n", out) >= 0;
}

static void read_base(struct base *base)
{
    (void)snprintf(base->path, sizeof base->path, "%s/openssl.cnf",
                   OPENSSL_info(OPENSSL_INFO_CONFIG_DIR));
    base->conf = NCONF_new(NULL);
    if (base->conf && NCONF_load(base->conf, base->path, NULL) <= 0) {
        NCONF_free(base->conf);
        base->conf = NULL;
    }
}

/* Sections of one name merge. With any other name than the system's, ours would replace its own. */
static const char *section_name(const struct base *base, const char *section, const char *name,
                                const char *usual)
{
    const char *value = base->conf ? NCONF_get_string(base->conf, section, name) : NULL;

    return value ? value : usual;
}

/* A pipe may lead to the end of that very file, which must then not include itself for ever. */
static bool print_inclusion(FILE *out, const struct base *base)
{
    (void)fputs(
        "\n# Keeps the system's settings. A name that a section lacks is looked up here in\n"
        "# [default], so the file is included once, even if these lines are part of it.\n"
        "[default]\n",
        out);
    return print_path(out, "regrsa_include", base->path) &&
           fputs("regrsa_include_now = ${regrsa_included::regrsa_include}\n"
                 "regrsa_included::regrsa_include = /dev/null\n"
                 ".include ${regrsa_include_now}\n",
                 out) >= 0;
}

static void print_providers(FILE *out, const struct base *base, const char *section)
{
    const char *usual = section_name(base, section, "default", "default_sect");

    (void)fprintf(out, "[%s]\ndefault = %s\nregrsa = regrsa_sect\n\n[%s]\nactivate = 1\n\n",
                  section, usual, usual);
}

static void print_activation(FILE *out, const struct base *base)
{
    const char *init = section_name(base, "default", "openssl_conf", "openssl_init");
    const char *providers = section_name(base, init, "providers", "provider_sect");
    const char *node_init = section_name(base, "default", "nodejs_conf", "nodejs_init");
    const char *node_providers = section_name(base, node_init, "providers", providers);

    (void)fprintf(out, "\n[default]\nopenssl_conf = %s\nnodejs_conf = %s\n", init, node_init);
#if OPENSSL_VERSION_MAJOR >= 4
    (void)fputs("# Without this, \"openssl x509\" takes those lines for certificate extensions.\n"
                "extensions = default_skid_akid\n"
                "[default_skid_akid]\n",
                out);
#endif
    (void)fprintf(out, "\n[%s]\nproviders = %s\n\n[%s]\nproviders = %s\n\n", init, providers,
                  node_init, node_providers);
    (void)fputs("# Naming any provider turns the implicit default one off. It must be on, and "
                "come first.\n",
                out);
    print_providers(out, base, providers);
    if (strcmp(node_providers, providers) != 0)
        print_providers(out, base, node_providers);
}

/*
 * What to write for a setting, or NULL. "auto" is pinned unless it chose the weakest backend: a
 * service that cannot see the device or the socket must fail, not fall back.
 */
static const char *value_to_write(const regrsa_config *config, const regrsa_setting_info *setting)
{
    const char *value = regrsa_config_get(config, setting->id);
    const regrsa_source source = regrsa_config_source(config, setting->id);
    regrsa_backend backend;

    if (regrsa_config_backend(config, &backend) != REGRSA_OK)
        return NULL;
    switch (setting->id) {
    case REGRSA_SETTING_BACKEND:
        if (backend != REGRSA_BACKEND_PROCESS && source != REGRSA_SOURCE_CALLER)
            return regrsa_backend_name(backend);
        break;
    case REGRSA_SETTING_VAULT:
    case REGRSA_SETTING_PASSPHRASE_FILE:
        return backend == REGRSA_BACKEND_AGENT ? NULL : value;
    case REGRSA_SETTING_SOCKET:
        return backend == REGRSA_BACKEND_AGENT ? value : NULL;
    case REGRSA_SETTING_KEYS:
    case REGRSA_SETTING_INIT_ON_FREE:
    case REGRSA_SETTING_TCTI:
        return NULL;
    default:
        break;
    }
    return value && strcmp(value, setting->fallback) != 0 ? value : NULL;
}

static bool print_settings(FILE *out, const struct base *base, const regrsa_config *config)
{
    const regrsa_setting_info *setting;

    (void)fputs("[regrsa_sect]\nactivate = 1\n", out);
    for (size_t i = 0; (setting = regrsa_setting_at(i)); i++) {
        const char *value = value_to_write(config, setting);

        if (value && setting->is_path && !print_path(out, setting->name, value))
            return false;
        if (value && !setting->is_path)
            (void)fprintf(out, "%s = %s\n", setting->name, value);
        if (!value && base->is_included &&
            NCONF_get_string(base->conf, "regrsa_sect", setting->name))
            (void)fprintf(out, "%s =\n", setting->name); /* or the system's would apply */
    }
    return true;
}

static bool output_has_content(void)
{
    struct stat output;

    return fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) && output.st_size > 0;
}

static bool print_configuration(FILE *out, const struct rr_call *call, const char *module)
{
    struct base base;

    read_base(&base);
    base.is_included = base.conf && !rr_option(call, "append") && !output_has_content();
    (void)fputs("\n# Switches on regrsa's provider. Use this as OPENSSL_CONF, or append it to "
                "openssl.cnf.\n",
                out);

    bool printed = !base.is_included || print_inclusion(out, &base);
    print_activation(out, &base);
    printed = printed && print_settings(out, &base, call->config);
    NCONF_free(base.conf);
    return printed && print_path(out, "module", module);
}

/* The output is often appended to a file that every program reads: print it whole or not at all. */
static bool print_whole(const struct rr_call *call, const char *module)
{
    char *text = NULL;
    size_t size = 0;
    FILE *draft = open_memstream(&text, &size);

    if (!draft)
        return rr_refuse_errno("cannot start");
    bool drafted = print_configuration(draft, call, module);
    if (fclose(draft) != 0)
        drafted = rr_refuse_errno("cannot write the configuration");
    if (drafted)
        (void)fputs(text, stdout);
    free(text);
    return drafted;
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *passphrase_file = rr_option(call, "passphrase-file");
    const char *module = rr_option(call, "module");
    char found[PATH_MAX] = "";
    regrsa_backend backend;
    regrsa_info unused;

    if (!passphrase_file)
        passphrase_file = regrsa_config_get(call->config, REGRSA_SETTING_PASSPHRASE_FILE);
    if (passphrase_file && rr_is_standard_input(passphrase_file)) {
        rr_refuse_usage(call, "the provider needs a passphrase file that it can open by name");
        return RR_EXIT_USAGE;
    }
    if (!rr_check(regrsa_config_backend(call->config, &backend), "cannot use these settings"))
        return RR_EXIT_FAILURE;
    /* The options were checked as they were set, but not the environment's values. */
    const regrsa_status status = regrsa_backend_info(call->config, &unused, sizeof unused);
    if (status == REGRSA_ERR_ARGUMENT)
        return rr_exit_status(rr_check(status, "cannot use these settings"));

    return rr_exit_status((module || find_module(found)) &&
                          print_whole(call, module ? module : found));
}

const struct rr_command rr_command_openssl_config = {
    .name = "openssl-config",
    .summary = "print an openssl.cnf that switches the provider on",
    .usage = "[--append] [--module FILE]",
    .description =
        "Print a configuration with which programs that use OpenSSL, Node.js among them,\n"
        "take a sealed key where they took a PEM key. It works appended to the system's\n"
        "openssl.cnf, or alone as OPENSSL_CONF, and then includes that file. The settings\n"
        "now in effect are written into it, since servers clear their environment.\n",
    .example = "regrsa openssl-config >> /etc/ssl/openssl.cnf",
    .options =
        (const struct rr_option[]){{.name = "append",
                                    .help = "do not include the system's openssl.cnf; implied\n"
                                            "when the output is a file that has content"},
                                   {.name = "module",
                                    .value = "FILE",
                                    .help = "the provider; default: the regrsa.so that\n"
                                            "came with this command"},
                                   {0}},
    .run = run,
};
