/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The threat model's advice on the kernel's settings. */
#include "doctor.h"
#include "lib/private/machine.h"
#include "system_files.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* A number in a file, which is unsafe from `lowest` to `highest`. */
static const struct setting {
    const char *subject, *path;
    long lowest, highest;
    const char *safe, *unsafe, *fix;
} settings[] = {
    {"profiling", "/proc/sys/kernel/perf_event_paranoid", LONG_MIN, 1,
     "only privileged users can profile the kernel",
     "any user can profile the kernel, which samples registers",
     "set kernel.perf_event_paranoid=2"},
    {"watchdog", "/proc/sys/kernel/nmi_watchdog", 1, LONG_MAX, "the NMI watchdog is off",
     "the NMI watchdog is on, and each NMI puts registers in RAM for an instant",
     "set kernel.nmi_watchdog=0"},
    {"kdump", "/sys/kernel/kexec_crash_loaded", 1, LONG_MAX, "no crash kernel is loaded",
     "a crash kernel is loaded, and its dumps may hold registers",
     "turn kdump off, or treat its dumps as secret"},
    {"panic", "/proc/sys/kernel/panic", 0, 0, "a panic resets the machine",
     "after a panic the machine stays on, with its registers and RAM as they were",
     "set kernel.panic=10"},
    {"ptrace", "/proc/sys/kernel/yama/ptrace_scope", 0, 0, "debuggers are restricted",
     "a user's processes can debug one another, and read the process backend's registers",
     "set kernel.yama.ptrace_scope=1 or more"},
    {"core dumps", "/proc/sys/fs/suid_dumpable", 1, LONG_MAX,
     "a server that has changed its user dumps no core",
     "even a server that has changed its user can dump core, with its registers",
     "set fs.suid_dumpable=0"},
};

static void examine_setting(struct rr_examination *exam, const struct setting *setting)
{
    long value;

    if (!rr_read_number(&value, setting->path))
        rr_finding(exam, RR_SKIPPED, setting->subject, NULL, "cannot read %s", setting->path);
    else if (value >= setting->lowest && value <= setting->highest)
        rr_finding(exam, RR_WARNING, setting->subject, setting->fix, "%s", setting->unsafe);
    else
        rr_finding(exam, RR_FINE, setting->subject, NULL, "%s", setting->safe);
}

static void examine_init_on_free(struct rr_examination *exam)
{
    if (regrsa_kernel_wipes_freed_memory())
        rr_finding(exam, RR_FINE, "freed RAM", NULL, "the kernel zeroes it (init_on_free)");
    else
        rr_finding(exam, RR_WARNING, "freed RAM",
                   "boot with init_on_free=1, and without page_poison",
                   "it keeps its contents, such as a passphrase that went through a pipe");
}

static void examine_kernel_access(struct rr_examination *exam)
{
    static const char path[] = "/sys/kernel/security/lockdown";
    const struct rr_line lockdown = rr_first_line(path);

    if (!*lockdown.text)
        rr_finding(exam, RR_SKIPPED, "lockdown", NULL, "cannot read %s", path);
    else if (strstr(lockdown.text, "[none]"))
        rr_finding(exam, RR_WARNING, "lockdown",
                   "sign the module, and use Secure Boot or boot with lockdown=integrity",
                   "root can load code of its own into the kernel, and read the master key");
    else
        rr_finding(exam, RR_FINE, "lockdown", NULL, "the kernel takes only signed code");

    if (*rr_first_line("/sys/module/kgdboc/parameters/kgdboc").text)
        rr_finding(exam, RR_WARNING, "kgdb", "boot without kgdboc",
                   "the kernel's debugger is on, and reads the debug registers");
    else
        rr_finding(exam, RR_FINE, "kgdb", NULL, "the kernel's debugger is off");
}

/* Whether a block device, named by its directory in /sys, is dm-crypt's or wholly on top of that.
 */
static bool is_encrypted(const char *device)
{
    const struct rr_line uuid = rr_first_line("%s/dm/uuid", device);
    char beneath[PATH_MAX];

    /* Integrity and verity devices are also cryptsetup's, and hide nothing. */
    if (strncmp(uuid.text, "CRYPT-", strlen("CRYPT-")) == 0 && !strstr(uuid.text, "-INTEGRITY-") &&
        !strstr(uuid.text, "-VERITY-"))
        return true;
    (void)snprintf(beneath, sizeof beneath, "%s/slaves/*", device);

    const size_t count = rr_count_paths(beneath, NULL);
    return count > 0 && rr_count_paths(beneath, is_encrypted) == count;
}

static bool is_safe_swap(const char *path)
{
    struct stat file;
    char device[64];

    if (strncmp(path, "/dev/zram", strlen("/dev/zram")) == 0) /* it stays in RAM */
        return true;
    if (stat(path, &file) != 0)
        return false;

    const dev_t number = S_ISBLK(file.st_mode) ? file.st_rdev : file.st_dev;
    (void)snprintf(device, sizeof device, "/sys/dev/block/%u:%u", major(number), minor(number));
    return is_encrypted(device);
}

static void examine_swap(struct rr_examination *exam)
{
    FILE *list = fopen("/proc/swaps", "re");
    char line[PATH_MAX + 128];
    size_t unsafe = 0;

    if (!list) {
        rr_finding(exam, RR_SKIPPED, "swap", NULL, "cannot read /proc/swaps");
        return;
    }
    while (fgets(line, sizeof line, list)) {
        line[strcspn(line, " \t")] = '\0';
        if (*line == '/' && !is_safe_swap(line))
            unsafe += rr_finding(exam, RR_WARNING, "swap", "encrypt it, or turn it off",
                                 "\"%s\" is not known to be encrypted", line);
    }
    (void)fclose(list);
    if (!unsafe)
        rr_finding(exam, RR_FINE, "swap", NULL, "none goes to a disk unencrypted");
}

void rr_examine_kernel(struct rr_examination *exam)
{
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        examine_setting(exam, &settings[i]);
    examine_init_on_free(exam);
    examine_kernel_access(exam);
    examine_swap(exam);
}
