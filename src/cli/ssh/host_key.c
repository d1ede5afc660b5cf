// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "host_key.h"

#include "cli/arguments.h"
#include "cli/io/input.h"
#include "cli/io/report.h"
#include "cli/scan/places.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_SEAL "cannot seal \"%s\""
#define PACKAGED_AGENT "/run/regrsa-ssh/agent.sock"
/* Debian gives sshd the options in /etc/default/ssh. */
#define SHELL(script)                                                                              \
    "PATH=$PATH:/usr/sbin; exec 2>&1 </dev/null; [ ! -r /etc/default/ssh ] || . "                  \
    "/etc/default/ssh; " script

enum { NOT_INSTALLED = 127, MAX_HOST_KEYS = 256, LINE_BYTES = PATH_MAX + 32 };

/* What "sshd -T" printed. */
static struct {
    bool was_asked;
    int status;
    char last_line[LINE_BYTES];
    char agent[PATH_MAX];
    char *host_keys[MAX_HOST_KEYS];
    size_t host_key_count;
} sshd;

static char rescue[LINE_BYTES];
static bool has_sealed_host_key;

/* Returns the script's exit status. Its arguments are in the environment, and so stay text. */
static int run_script(const char *script, char last_line[LINE_BYTES], void (*take)(char *line))
{
    FILE *output = popen(script, "re"); /* NOLINT(cert-env33-c): each script is a constant */

    *last_line = '\0';
    if (!output)
        return -1;
    while (fgets(last_line, LINE_BYTES, output)) {
        last_line[strcspn(last_line, "\r\n")] = '\0';
        if (take)
            take(last_line);
    }

    const int status = pclose(output);
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static char *value_of(char *line, const char *keyword)
{
    return strncasecmp(line, keyword, strlen(keyword)) == 0 ? line + strlen(keyword) : NULL;
}

static void take_setting(char *line)
{
    const char *agent = value_of(line, "hostkeyagent ");
    char *key = value_of(line, "hostkey ");

    if (agent && strcmp(agent, "none") != 0)
        (void)snprintf(sshd.agent, sizeof sshd.agent, "%s", agent);
    if (!key || sshd.host_key_count == MAX_HOST_KEYS)
        return;

    char *ending = strrchr(key, '.');
    if (ending && strcmp(ending, ".pub") == 0)
        *ending = '\0';
    sshd.host_keys[sshd.host_key_count++] = strdup(key);
}

const char *rr_host_key_name(const char *path)
{
    if (!sshd.was_asked)
        sshd.status = run_script(SHELL("timeout -s KILL 20 sshd $SSHD_OPTS -T"), sshd.last_line,
                                 take_setting);
    sshd.was_asked = true;
    for (size_t i = 0; i < sshd.host_key_count; i++)
        if (rr_is_read_from(sshd.host_keys[i], path))
            return sshd.host_keys[i];
    return NULL;
}

/* Only root can run "sshd -T", so its failure says nothing about another user's own keys. */
static bool looks_like_one(const char *path, bool is_openssh_key)
{
    char real[PATH_MAX];
    const struct rr_key_user *user = realpath(path, real) ? rr_find_key_user(real) : NULL;

    return user ? strcmp(user->program, "sshd") == 0 : is_openssh_key && geteuid() == 0;
}

bool rr_may_be_host_key(const char *path)
{
    return rr_host_key_name(path) || (sshd.status != 0 && looks_like_one(path, false));
}

bool rr_check_host_key(const struct rr_call *call, const char *path, bool is_openssh_key)
{
    if (!rr_host_key_name(path))
        return sshd.status == 0 || sshd.status == NOT_INSTALLED ||
               !looks_like_one(path, is_openssh_key) || rr_option(call, "force") ||
               rr_refuse("start sshd, and do this as root; or give --force if no sshd reads it",
                         CANNOT_SEAL ": sshd may read it, and \"sshd -T\" fails: %s", path,
                         sshd.last_line);
    if (!*sshd.agent)
        return rr_refuse("run \"systemctl enable --now regrsa-ssh-agent\" first; sshd_config must "
                         "include sshd_config.d/*.conf, as Debian's does",
                         CANNOT_SEAL ": sshd reads this host key from its file, and has no agent "
                                     "(HostKeyAgent) to ask instead",
                         path);
    return strcmp(sshd.agent, PACKAGED_AGENT) != 0 ||
           run_script(SHELL("/usr/libexec/regrsa/rescue-sshd describe"), rescue, NULL) == 0 ||
           rr_refuse("see \"systemctl status regrsa-rescue-sshd.socket\"",
                     CANNOT_SEAL ": no rescue sshd would let you in while the machine is locked",
                     path);
}

bool rr_try_host_key(const char *path)
{
    static const char trial[] =
        SHELL("timeout -s KILL 20 sshd $SSHD_OPTS -t && SSH_AUTH_SOCK=$REGRSA_TRIED_AGENT "
              "timeout -s KILL 20 ssh-add -T \"$REGRSA_TRIED_KEY.pub\"");
    char complaint[LINE_BYTES] = "";

    if (setenv("REGRSA_TRIED_AGENT", sshd.agent, 1) != 0 ||
        setenv("REGRSA_TRIED_KEY", rr_host_key_name(path), 1) != 0 ||
        run_script(trial, complaint, NULL) != 0)
        return rr_refuse(
            "regrsa must be unlocked, and sshd's HostKeyAgent must offer this file; see "
            "\"regrsa status\" and \"systemctl status regrsa-ssh-agent.service\"",
            "sshd cannot use \"%s\" sealed: its agent did not sign with it: %s", path,
            *complaint ? complaint : "no answer came in 20 seconds");
    has_sealed_host_key = true;
    return true;
}

void rr_describe_rescue(void)
{
    if (has_sealed_host_key && *rescue)
        rr_note("while the machine is locked, only the rescue sshd lets you in: %s", rescue);
    else if (has_sealed_host_key)
        rr_note("warning: sshd lets nobody in while regrsa is locked or its agent is away");
}

void rr_reload_sshd(const char *path)
{
    char complaint[LINE_BYTES];

    if (rr_may_be_host_key(path) &&
        (strcmp(sshd.agent, PACKAGED_AGENT) != 0 ||
         run_script(SHELL("systemctl try-reload-or-restart ssh.service"), complaint, NULL) != 0))
        rr_note("warning: restart sshd before you log out");
}
