// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/interruption.h"
#include "cli/io/report.h"
#include "holder.h"
#include "lib/private/slots.h"
#include "remote.h"

enum { DEFAULT_TIMEOUT_SECONDS = 60, MAX_TIMEOUT_SECONDS = 86400 };

struct job {
    const struct rr_call *call;
    struct rr_hosts hosts; /* none for this machine */
};

static bool was_given_passphrase(const struct rr_call *call)
{
    return rr_option(call, "passphrase-file") ||
           regrsa_config_get(call->config, REGRSA_SETTING_PASSPHRASE_FILE);
}

static bool has_tpm_slot(const regrsa_config *config)
{
    regrsa_slot_list list;

    if (regrsa_slots_read(config, &list) != REGRSA_OK)
        return false;
    for (size_t i = 0; i < list.count; i++) {
        if (list.slots[i].kind == REGRSA_SLOT_TPM)
            return true;
    }
    return false;
}

/* With the passphrase if `tpm` is NULL. */
static regrsa_status unlock_with(struct job *job, const regrsa_tpm *tpm)
{
    const regrsa_config *config = job->call->config;

    if (job->hosts.count > 0)
        return regrsa_with_sender(config, tpm, rr_unlock_hosts, &job->hosts);
    return tpm ? regrsa_unlock_with_tpm(config, tpm) : regrsa_unlock(config);
}

static bool may_take_passphrase(const struct job *job)
{
    if (job->hosts.count > 0)
        return rr_may_open_vault(job->call);
    return !rr_key_goes_to_module(job->call->config) || rr_may_unlock_module(job->call);
}

static bool unlock(struct job *job)
{
    const struct rr_call *call = job->call;
    const bool needs_tpm = rr_option(call, "tpm");

    if (needs_tpm ||
        (job->hosts.count == 0 && !was_given_passphrase(call) && has_tpm_slot(call->config))) {
        const regrsa_status status = unlock_with(job, &rr_tpm2_tss);

        if (needs_tpm || status != REGRSA_ERR_PASSPHRASE)
            return rr_check(status, "cannot unlock");
        rr_note("the TPM did not open the vault: %s", regrsa_error_detail());
    }
    return !rr_interrupted() && may_take_passphrase(job) &&
           rr_check(unlock_with(job, NULL), "cannot unlock");
}

static bool check_exclusive(const struct rr_call *call, const char *one, const char *other)
{
    return !rr_option(call, one) || !rr_option(call, other) ||
           rr_refuse_usage(call, "--%s and --%s contradict each other", one, other);
}

static bool parse(const struct rr_call *call, struct rr_hosts *hosts)
{
    *hosts = (struct rr_hosts){
        .names = call->operands,
        .count = call->operand_count,
        .rsh = rr_option(call, "rsh") ? rr_option(call, "rsh") : "ssh",
        .timeout = DEFAULT_TIMEOUT_SECONDS,
    };
    for (size_t i = 0; i < hosts->count; i++) {
        if (*hosts->names[i] == '-') /* ssh would take it for an option */
            return rr_refuse_usage(call, "a host cannot begin with \"-\": \"%s\"", hosts->names[i]);
    }
    return check_exclusive(call, "tpm", "passphrase-file") &&
           check_exclusive(call, "receive", "host") && check_exclusive(call, "receive", "tpm") &&
           check_exclusive(call, "receive", "passphrase-file") &&
           check_exclusive(call, "receive", "timeout") &&
           (hosts->count > 0 || rr_option_absent(call, "rsh", "--host")) &&
           rr_option_number(call, "timeout", &hosts->timeout, 1, MAX_TIMEOUT_SECONDS);
}

static enum rr_exit run(const struct rr_call *call)
{
    struct job job = {.call = call};

    if (!parse(call, &job.hosts))
        return RR_EXIT_USAGE;
    if (rr_option(call, "timeout"))
        rr_tpm_timeout = job.hosts.timeout;
    if (rr_option(call, "receive"))
        return rr_exit_status(rr_receive_unlock(call->config));
    if (rr_option(call, "force") &&
        !rr_check(regrsa_config_set(call->config, REGRSA_SETTING_INIT_ON_FREE, "optional"),
                  "cannot unlock"))
        return RR_EXIT_FAILURE;
    if (!unlock(&job))
        return RR_EXIT_FAILURE;
    if (job.hosts.failures > 0)
        return rr_exit_status(rr_refuse(NULL, "%zu of %zu hosts %s not unlocked",
                                        job.hosts.failures, job.hosts.count,
                                        job.hosts.failures == 1 ? "was" : "were"));
    if (job.hosts.count == 0)
        rr_note_holder(call->config, "unlocked");
    return RR_EXIT_OK;
}

const struct rr_command rr_command_unlock = {
    .name = "unlock",
    .summary = "give the master key to the kernel module or the agent",
    .usage = "[--host HOST]... [OPTION]...",
    .description =
        "Put the vault's master key in the CPUs' debug registers. Until \"regrsa lock\",\n"
        "a suspend or a reboot, whoever may open " REGRSA_DEVICE " can use the vault's\n"
        "keys without a passphrase. Needs the module and root. Unless it is given a\n"
        "passphrase, it tries the vault's TPM slots before it asks for one.\n\n"
        "With --backend agent, or where there is an agent's socket and no device, give\n"
        "the key to the agent instead. That needs root or the agent's own user.\n\n"
        "With --host, open the vault here and unlock each HOST through SSH. A host needs\n"
        "neither the vault nor a passphrase, and gets the key only in encrypted form.\n\n"
        "Unless the kernel wipes freed memory (init_on_free=1), the module takes only a\n"
        "passphrase that is typed at the console. One from a file, a pipe or a\n"
        "pseudo-terminal, as under SSH or sudo, would stay in RAM, and is refused.\n",
    .example = "systemd-ask-password | regrsa unlock --passphrase-file -\n"
               "  regrsa unlock --host root@web1 --host root@web2",
    .handles_secrets = true,
    .options =
        (const struct rr_option[]){
            {.name = "tpm", .help = "use only the TPM, and never ask"},
            {.name = "host",
             .value = "HOST",
             .help = "unlock HOST, not this machine; may be repeated",
             .repeats = true},
            {.name = "rsh", .value = "COMMAND", .help = "run COMMAND HOST regrsa ...; default ssh"},
            {.name = "timeout",
             .value = "SECONDS",
             .help = "how long to wait for a TPM or a host; default 60"},
            {.name = "receive", .help = "be the other end of --host"},
            {.name = "force", .help = "unlock even if the passphrase may stay in RAM"},
            {0},
        },
    .run = run,
};
