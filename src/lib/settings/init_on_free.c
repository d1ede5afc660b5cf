// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Whether the kernel wipes what it frees. Linux does not say, so this decides as Linux does. */
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "lib/private/machine.h"
#include "table.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/utsname.h>

static bool is_on_by_default(void)
{
    struct utsname system = {0};
    char path[PATH_MAX];
    char *text;
    size_t size;

    (void)uname(&system);
    (void)snprintf(path, sizeof(path), "/boot/config-%s", system.release);
    if (rr_read_text(&text, &size, path, "the kernel's configuration") != REGRSA_OK)
        return false;

    const bool is_on = strstr(text, "CONFIG_INIT_ON_FREE_DEFAULT_ON=y") != NULL;
    free(text);
    return is_on;
}

/* The next parameter, without its quotes, which may enclose spaces. NULL after the last. */
static char *next_parameter(char **rest)
{
    static const char spaces[] = " \t\n";
    char *const start = *rest + strspn(*rest, spaces);
    char *from = start, *to = start;

    if (!*start)
        return NULL;
    for (bool is_quoted = false; *from && (is_quoted || !strchr(spaces, *from)); from++) {
        if (*from == '"')
            is_quoted = !is_quoted;
        else
            *to++ = *from;
    }
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return start;
}

/* As kstrtobool(): a value that it does not understand changes nothing. */
static void take_switch(bool *is_on, const char *parameter, const char *name)
{
    for (; *name; name++, parameter++) {
        if ((*parameter == '-' ? '_' : *parameter) != *name)
            return;
    }
    if (strspn(parameter, "1yYtT") || strncasecmp(parameter, "on", 2) == 0)
        *is_on = true;
    else if (strspn(parameter, "0nNfF") || strncasecmp(parameter, "of", 2) == 0)
        *is_on = false;
}

bool regrsa_kernel_wipes_freed_memory(void)
{
    RR_KEEP_HOST_STATE;
    bool wipes = is_on_by_default(), poisons = false;
    char *text;
    size_t size;

    if (rr_read_text(&text, &size, "/proc/cmdline", "the kernel's command line") != REGRSA_OK)
        return false;

    /* The last one counts, and what follows "--" is for init. */
    char *rest = text;
    for (const char *word; (word = next_parameter(&rest)) && strcmp(word, "--") != 0;) {
        take_switch(&wipes, word, "init_on_free=");
        take_switch(&poisons, word, "page_poison=");
    }
    free(text);
    /* Poisoning turns init_on_free off, and leaves small objects, such as a terminal's buffers. */
    return wipes && !poisons;
}

regrsa_status regrsa_require_init_on_free(const regrsa_config *config, const char *origin)
{
    const char *wanted = regrsa_config_get(config, REGRSA_SETTING_INIT_ON_FREE);

    RR_TRY(rr_setting_check(REGRSA_SETTING_INIT_ON_FREE, wanted));
    if (strcmp(wanted, "optional") == 0 || regrsa_kernel_wipes_freed_memory())
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_UNSUPPORTED,
                        "boot with init_on_free=1 and without page_poison, or type it at the "
                        "console, logged in as root; init-on-free = optional accepts the leak",
                        "this kernel does not wipe freed memory (init_on_free), so a passphrase "
                        "from %s would stay in RAM",
                        origin);
}
