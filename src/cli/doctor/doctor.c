/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The doctor command, and its checks of the machine and the vault. */
#include "doctor.h"

#include "cli/arguments.h"
#include "lib/private/rotation.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOAD_MODULE "install the kernel module, then run \"modprobe regrsa\" and \"regrsa unlock\""

enum { MAX_PIPED_SIZE = 2 * REGRSA_MAX_PASSPHRASE_SIZE };

static const char *setting(const struct rr_examination *exam, regrsa_setting which)
{
    return regrsa_config_get(exam->call->config, which);
}

static bool examine_cpu(struct rr_examination *exam)
{
    if (!rr_passes(exam, "cpu", regrsa_engine_check(setting(exam, REGRSA_SETTING_ENGINE))))
        return false;

    const char *fastest = NULL;
    for (size_t i = 0; !fastest && regrsa_engine_name(i); i++)
        if (regrsa_engine_check(regrsa_engine_name(i)) == REGRSA_OK)
            fastest = regrsa_engine_name(i);
    return rr_finding(exam, RR_FINE, "cpu", NULL, "its fastest engine is %s", fastest);
}

static void examine_master_keys_page(struct rr_examination *exam)
{
    if (exam->backend.flags & REGRSA_INFO_MEMFD_SECRET)
        rr_finding(exam, RR_FINE, "memory", NULL, "memfd_secret hides the master key's page");
    else
        rr_finding(exam, RR_WARNING, "memory",
                   "use Linux 6.5 or later, or boot with secretmem.enable=1",
                   "without memfd_secret, /proc/PID/mem can read the master key");
}

static bool examine_process_backend(struct rr_examination *exam)
{
    if (strcmp(setting(exam, REGRSA_SETTING_BACKEND), "process") == 0)
        rr_finding(exam, RR_SKIPPED, "module", NULL, "the process backend was chosen");
    else
        rr_finding(exam, RR_WARNING, "module", LOAD_MODULE,
                   "not loaded: the process backend is used, which does not stop a cold boot");
    examine_master_keys_page(exam);
    return true;
}

static void examine_faults(struct rr_examination *exam, const char *subject)
{
    if (exam->backend.faults)
        rr_finding(exam, RR_WARNING, subject, "test this machine's CPU and memory",
                   "results have failed their check and been withheld: %" PRIu64 " so far",
                   exam->backend.faults);
}

static bool examine_lock(struct rr_examination *exam, const char *subject)
{
    if (exam->backend.lock_reason != REGRSA_UNLOCKED)
        return rr_finding(exam, RR_BROKEN, subject, "run \"regrsa unlock\"", "locked: %s",
                          regrsa_lock_reason_message(exam->backend.lock_reason));
    if (exam->backend.flags & REGRSA_INFO_CPUS_WITHOUT_KEY)
        return rr_finding(exam, RR_WARNING, subject, "run \"regrsa unlock\" again",
                          "some CPUs lack the master key and do no work: they came online after "
                          "the unlock, or ran a KVM guest");
    return rr_finding(exam, RR_FINE, subject, NULL, "open to this user, and unlocked");
}

static bool examine_agent(struct rr_examination *exam)
{
    if (exam->backend.flags & REGRSA_INFO_AGENT_ON_KERNEL) {
        rr_finding(exam, RR_FINE, "module", NULL, "the agent uses it, with the %s engine",
                   exam->backend.engine);
    } else {
        rr_finding(exam, RR_WARNING, "module", LOAD_MODULE ", and restart the agent",
                   "the agent runs without it, and so does not stop a cold boot");
        examine_master_keys_page(exam);
    }
    examine_faults(exam, "agent");
    return examine_lock(exam, "agent");
}

static bool examine_device(struct rr_examination *exam)
{
    struct stat device;

    rr_finding(exam, RR_FINE, "module", NULL, "loaded, with the %s engine", exam->backend.engine);
    examine_faults(exam, "module");
    if (stat(REGRSA_DEVICE, &device) == 0 && (device.st_mode & (S_IROTH | S_IWOTH)))
        rr_finding(exam, RR_WARNING, "device", "run \"chmod o-rw " REGRSA_DEVICE "\"",
                   "anyone who can read a sealed key can sign with it");
    return examine_lock(exam, "device");
}

static bool examine_backend(struct rr_examination *exam)
{
    const regrsa_config *config = exam->call->config;
    regrsa_backend backend;

    if (!rr_passes(exam, "module", regrsa_config_backend(config, &backend)))
        return false;

    const regrsa_status status = regrsa_backend_info(config, &exam->backend, sizeof exam->backend);

    if (backend == REGRSA_BACKEND_AGENT)
        return rr_passes(exam, "agent", status) && examine_agent(exam);
    if (!rr_passes(exam, status == REGRSA_ERR_PERMISSION ? "device" : "module", status))
        return false;
    return backend == REGRSA_BACKEND_KERNEL ? examine_device(exam) : examine_process_backend(exam);
}

static void examine_passphrase_file(struct rr_examination *exam)
{
    const char *path = setting(exam, REGRSA_SETTING_PASSPHRASE_FILE);
    struct stat file;

    if (path && stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IROTH))
        rr_finding(exam, RR_WARNING, "passphrase", "give that file mode 0600",
                   "the mode of \"%s\" lets every user read it", path);
}

/* With a key to sign with, a user of the device or the agent has no need of the vault's file. */
static bool examine_vault(struct rr_examination *exam, bool has_key)
{
    const char *path = setting(exam, REGRSA_SETTING_VAULT);
    const bool is_needed = !has_key || exam->backend.backend == REGRSA_BACKEND_PROCESS;
    uint8_t id[REGRSA_VAULT_ID_SIZE];
    char id_text[REGRSA_VAULT_ID_TEXT_SIZE];
    const regrsa_status status = regrsa_vault_read_id(exam->call->config, id);

    if (status == REGRSA_ERR_PERMISSION && !is_needed)
        return rr_finding(exam, RR_SKIPPED, "vault", NULL, "%s", regrsa_error_detail());
    if (status != REGRSA_OK)
        return rr_library_finding(exam, is_needed ? RR_BROKEN : RR_WARNING, "vault");
    if ((exam->backend.flags & REGRSA_INFO_VAULT_ID) &&
        memcmp(id, exam->backend.vault_id, sizeof id) != 0) {
        const regrsa_mismatch mismatch = regrsa_explain_mismatch(exam->backend.vault_id, id);

        return rr_finding(exam, is_needed ? RR_BROKEN : RR_WARNING, "vault", mismatch.hint,
                          "the %s does not match \"%s\": %s",
                          exam->backend.backend == REGRSA_BACKEND_AGENT ? "agent" : "device", path,
                          mismatch.cause);
    }
    return rr_finding(exam, RR_FINE, "vault", NULL, "\"%s\", id %s", path,
                      regrsa_vault_id_text(id_text, id));
}

static void examine(struct rr_examination *exam, struct rr_contents *key_file)
{
    const bool backend_works = examine_cpu(exam) && examine_backend(exam);
    const bool needs_key = !key_file->data && exam->backend.backend != REGRSA_BACKEND_PROCESS &&
                           exam->backend.backend && !rr_can_make_key(exam->call->config);
    const bool vault_works = examine_vault(exam, key_file->data || needs_key);

    examine_passphrase_file(exam);
    const bool provider_works = rr_examine_provider(exam);
    if (backend_works && needs_key)
        rr_borrow_key(exam, key_file);
    if (!backend_works || !vault_works)
        rr_finding(exam, RR_SKIPPED, "signing", NULL, "not tried, for the reasons above");
    else if (needs_key && !key_file->data)
        rr_finding(exam, RR_SKIPPED, "signing", NULL,
                   "not tried: a throwaway key takes the passphrase, so name a key with -k");
    else
        rr_examine_signing(exam, key_file, provider_works);
    rr_examine_hardware(exam);
    rr_examine_kernel(exam);
}

/* The passphrase is read up to three times and a pipe gives it once, so a file in RAM stands in. */
static bool keep_piped_passphrase(regrsa_config *config, int *copy)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE);
    struct stat file;
    struct rr_contents piped;
    char copy_path[32];

    if (!path ||
        !(rr_is_standard_input(path) || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode))))
        return true;
    if (!rr_read_contents(&piped, path, MAX_PIPED_SIZE - 1))
        return false;
    *copy = memfd_create("passphrase", MFD_CLOEXEC);
    const bool kept = (*copy >= 0 && fchmod(*copy, S_IRUSR) == 0 &&
                       write(*copy, piped.data, piped.size) == (ssize_t)piped.size) ||
                      rr_refuse_errno("cannot keep the passphrase");
    rr_contents_free(&piped);
    (void)snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", *copy);
    return kept && rr_check(regrsa_config_set(config, REGRSA_SETTING_PASSPHRASE_FILE, copy_path),
                            "cannot keep the passphrase");
}

static void wipe_piped_passphrase(int copy)
{
    static const char zeros[MAX_PIPED_SIZE];

    if (copy < 0)
        return;
    if (pwrite(copy, zeros, sizeof zeros, 0) < 0)
        rr_refuse_errno("cannot wipe the passphrase");
    close(copy);
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *key_path = rr_option(call, "key");
    struct rr_examination exam = {.call = call};
    struct rr_contents key_file = {0};
    int piped = -1;

    if (key_path && !rr_reserve_input(call, key_path))
        return RR_EXIT_USAGE;
    if (rr_option(call, "json") && !(exam.findings = json_array()))
        return rr_exit_status(rr_json_print(NULL));
    const bool ready = (!key_path || rr_read_contents(&key_file, key_path, REGRSA_MAX_FILE_SIZE)) &&
                       keep_piped_passphrase(call->config, &piped) && rr_load_openssl(&exam);

    if (ready)
        examine(&exam, &key_file);
    const bool reported = ready && (!exam.findings || rr_print_findings(&exam));

    json_decref(exam.findings);
    rr_unload_openssl(&exam);
    wipe_piped_passphrase(piped);
    rr_contents_free(&key_file);
    return rr_exit_status(reported && !exam.failed);
}

const struct rr_command rr_command_doctor = {
    .name = "doctor",
    .summary = "check the installation, and say how to fix it",
    .usage = "[-k SEALED] [--json]",
    .description =
        "Check the CPU, the kernel module, the device, the vault and OpenSSL's\n"
        "configuration; then sign, through the library and through the provider. Each\n"
        "line starts with ok, skip, warn or FAIL, and the last two come with a fix. Only\n"
        "FAIL makes the exit status 1. Settings that no option gives come first from the\n"
        "provider's section of openssl.cnf, as they do for a server.\n"
        "\n"
        "It then checks the machine against the threat model: a hypervisor, profiling,\n"
        "kdump, the IOMMU, swap, idle states and more. Those findings are advice.\n",
    .example = "regrsa doctor -k /etc/regrsa/site.key",
    .handles_secrets = true,
    .vault_use = RR_VAULT_FOR_BACKEND,
    .options =
        (const struct rr_option[]){{.name = "key",
                                    .letter = 'k',
                                    .value = "SEALED",
                                    .help = "sign with this key; by default a throwaway one, or\n"
                                            "without the passphrase one from the key directory"},
                                   RR_OPTION_JSON,
                                   {0}},
    .run = run,
};
