// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/json.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "slot_list.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

enum { SECURE_BOOT_PCR = 7, EFI_ATTRIBUTE_BYTES = 4 };

struct recovery {
    const struct rr_call *call;
    bool was_shown;
};

static bool has_secure_boot(void)
{
    uint8_t variable[EFI_ATTRIBUTE_BYTES + 1];
    FILE *file = fopen(SECURE_BOOT, "rbe");

    if (!file)
        return false;

    const bool is_on =
        fread(variable, sizeof variable, 1, file) == 1 && variable[EFI_ATTRIBUTE_BYTES] == 1;
    (void)fclose(file);
    return is_on;
}

static bool parse_pcrs(const struct rr_call *call, uint32_t *pcrs)
{
    const char *const text = rr_option(call, "pcrs");

    *pcrs = text ? 0 : 1U << SECURE_BOOT_PCR;
    for (const char *next = text; next;) {
        char *end;
        const unsigned long pcr = strtoul(next, &end, 10);

        if (!isdigit((unsigned char)*next) || pcr >= REGRSA_TPM_PCRS || (*end && *end != ','))
            return rr_refuse_usage(call,
                                   "--pcrs takes numbers from 0 to %d, such as 7,11, not \"%s\"",
                                   REGRSA_TPM_PCRS - 1, text);
        *pcrs |= 1U << pcr;
        next = *end ? end + 1 : NULL;
    }
    return true;
}

static bool parse_kind(const struct rr_call *call, regrsa_new_slot *slot)
{
    const bool is_tpm = rr_option(call, "tpm"), is_recovery = rr_option(call, "recovery");

    if (is_tpm && is_recovery)
        return rr_refuse_usage(call, "--recovery and --tpm contradict each other");
    slot->kind = is_recovery ? REGRSA_SLOT_RECOVERY : REGRSA_SLOT_PASSPHRASE;
    if (is_tpm)
        slot->kind = REGRSA_SLOT_TPM;
    if (slot->kind != REGRSA_SLOT_PASSPHRASE &&
        !(rr_option_absent(call, "new-passphrase-file", "a slot for a passphrase") &&
          rr_option_absent(call, "kdf-memory", "a slot for a passphrase")))
        return false;
    if (is_tpm)
        return parse_pcrs(call, &slot->pcrs);
    return rr_option_absent(call, "pcrs", "--tpm") && rr_option_absent(call, "force", "--tpm") &&
           rr_option_number(call, "kdf-memory", &slot->kdf_mib, 1, REGRSA_MAX_KDF_MIB);
}

/* A slot whose key nobody has would count as one that a person can open. */
static regrsa_status show_recovery_key(void *user, const char *line, size_t length)
{
    struct recovery *recovery = user;

    recovery->was_shown =
        rr_output_write(recovery->call, (const uint8_t *)line, length, RR_CLEAR_KEY) &&
        (fsync(STDOUT_FILENO) == 0 || errno == EINVAL || errno == EROFS ||
         rr_refuse_errno("cannot write to standard output"));
    return recovery->was_shown ? REGRSA_OK : REGRSA_ERR_CANCELLED;
}

static bool may_add(const struct rr_call *call, const regrsa_new_slot *slot)
{
    const regrsa_slot_kind kind = slot->kind;
    struct stat output;

    if (kind == REGRSA_SLOT_RECOVERY && fstat(STDOUT_FILENO, &output) == 0 &&
        S_ISCHR(output.st_mode) && !isatty(STDOUT_FILENO))
        return rr_refuse("send it to a terminal, a pipe or a file",
                         "cannot add a recovery key: its output is a device, so it would be lost");
    if (kind == REGRSA_SLOT_TPM && !rr_option(call, "force") &&
        !(slot->pcrs >> SECURE_BOOT_PCR & 1))
        return rr_refuse("add PCR 7, or accept that with --force",
                         "cannot add a TPM slot: without PCR 7, Secure Boot does not protect it");
    if (kind == REGRSA_SLOT_TPM && !rr_option(call, "force") && !has_secure_boot())
        return rr_refuse("turn Secure Boot on, or accept that with --force",
                         "cannot add a TPM slot: without Secure Boot, any system that is booted on "
                         "this machine could open it");
    return rr_may_open_vault(call) &&
           (kind != REGRSA_SLOT_RECOVERY || isatty(STDOUT_FILENO) || rr_may_use_key_file(call));
}

static enum rr_exit run_add(const struct rr_call *call, const char *name)
{
    struct recovery recovery = {.call = call};
    regrsa_new_slot slot = {.name = name,
                            .show_recovery_key = show_recovery_key,
                            .user = &recovery,
                            .tpm = &rr_tpm2_tss};

    if (!parse_kind(call, &slot))
        return RR_EXIT_USAGE;
    if (!may_add(call, &slot))
        return RR_EXIT_FAILURE;
    if (!rr_check(regrsa_slot_add(call->config, &slot), "cannot add the slot")) {
        if (recovery.was_shown)
            rr_note("do not rely on the recovery key that was printed; discard it");
        return RR_EXIT_FAILURE;
    }
    rr_note("added the slot \"%s\" to \"%s\"; back the vault up again", name,
            regrsa_config_get(call->config, REGRSA_SETTING_VAULT));
    if (recovery.was_shown)
        rr_note("keep the recovery key away from this machine: it works as a passphrase, and "
                "cannot be shown again");
    if (recovery.was_shown && !isatty(STDOUT_FILENO))
        rr_warn_of_freed_key();
    return RR_EXIT_OK;
}

static enum rr_exit run_remove(const struct rr_call *call, const char *name)
{
    if (!rr_may_open_vault(call) ||
        !rr_check(regrsa_slot_remove(call->config, name), "cannot remove the slot"))
        return RR_EXIT_FAILURE;
    rr_note("removed the slot \"%s\" from \"%s\"", name,
            regrsa_config_get(call->config, REGRSA_SETTING_VAULT));
    rr_note("an older copy of the vault still gives it the master key, until \"regrsa rotate\"");
    return RR_EXIT_OK;
}

static enum rr_exit run_list(const struct rr_call *call, const char *no_name)
{
    regrsa_slot_list list;

    (void)no_name;
    if (!rr_check(regrsa_slots_read(call->config, &list), "cannot list the slots"))
        return RR_EXIT_FAILURE;
    if (rr_option(call, "json"))
        return rr_exit_status(rr_print_slots_as_json(&list));
    rr_print_slots(&list);
    return RR_EXIT_OK;
}

static const struct action {
    const char *name;
    size_t operand_count; /* with the action itself */
    enum rr_exit (*run)(const struct rr_call *call, const char *slot_name);
} actions[] = {{"add", 2, run_add}, {"list", 1, run_list}, {"remove", 2, run_remove}, {0}};

static bool check_usage(const struct rr_call *call, const struct action *action)
{
    if (!action->name)
        return rr_refuse_usage(call, "slot takes add, list or remove, not \"%s\"", call->operand);
    if (call->operand_count < action->operand_count)
        return rr_refuse_usage(call, "slot %s needs NAME", action->name);
    if (call->operand_count > action->operand_count)
        return rr_refuse_usage(call, "unexpected argument \"%s\"",
                               call->operands[action->operand_count]);
    for (const struct rr_option *option = call->command->options; option->name; option++) {
        const bool is_for_list = strcmp(option->name, "json") == 0;

        if (action->run != (is_for_list ? run_list : run_add) &&
            !rr_option_absent(call, option->name, is_for_list ? "\"slot list\"" : "\"slot add\""))
            return false;
    }
    return true;
}

static enum rr_exit run(const struct rr_call *call)
{
    const struct action *action = actions;

    while (action->name && strcmp(action->name, call->operand) != 0)
        action++;
    return check_usage(call, action) ? action->run(call, call->operands[1]) : RR_EXIT_USAGE;
}

const struct rr_command rr_command_slot = {
    .name = "slot",
    .summary = "add, list or remove the ways to open the vault",
    .usage = "add NAME [OPTION]... | list [--json] | remove NAME",
    .description =
        "Each slot opens the vault, for one passphrase, recovery key or TPM. Adding one\n"
        "takes the passphrase or the recovery key of any slot. Removing one takes that of\n"
        "a slot that stays, so the last slot that a person can open cannot be removed.\n\n"
        "A recovery key works wherever a passphrase does. A TPM's slot is for \"regrsa\n"
        "unlock\", and so for a boot with nobody present.\n",
    .example = "regrsa slot add alice\n"
               "  regrsa slot add recovery --recovery\n"
               "  regrsa slot add this-host --tpm",
    .operand = "add, list or remove",
    .operand_repeats = true,
    .handles_secrets = true,
    .options =
        (const struct rr_option[]){
            {.name = "new-passphrase-file",
             .value = "FILE",
             .help = "read the new slot's passphrase from FILE"},
            {.name = "kdf-memory",
             .value = "MIB",
             .help = "memory that each try of that passphrase takes,\n1 to 4096 MiB; default 256"},
            {.name = "recovery", .help = "make a recovery key, and print it"},
            {.name = "tpm", .help = "let this machine's TPM open the slot"},
            {.name = "pcrs", .value = "LIST", .help = "the PCRs that must not change; default 7"},
            {.name = "force", .help = "add a TPM's slot even without Secure Boot"},
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};
