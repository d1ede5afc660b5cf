/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The doctor's checks of OpenSSL's configuration. */
#include "doctor.h"

#include "cli/arguments.h"

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/provider.h>

#include <stdlib.h>
#include <string.h>

#define RECONFIGURE "append the output of \"regrsa openssl-config\" to that file"

/* 3.0.13; docs/provider.md says what fails before it. */
enum { OLDEST_OPENSSL = 0x300000d0 };

void rr_take_openssl_error(char *text, size_t capacity)
{
    const char *detail = "";
    const unsigned long error = ERR_peek_error_data(&detail, NULL);
    const char *reason = ERR_reason_error_string(error);

    (void)snprintf(text, capacity, "%s%s%s", reason ? reason : "OpenSSL failed",
                   *detail ? ": " : "", detail);
    ERR_clear_error();
}

/* A setting from the provider's section, or NULL. */
static const char *configured(const struct rr_examination *exam, const char *name)
{
    char *value = NULL;
    OSSL_PARAM request[] = {OSSL_PARAM_construct_utf8_ptr(name, &value, 0), OSSL_PARAM_END};

    return exam->provider && OSSL_PROVIDER_get_params(exam->provider, request) && value && *value
               ? value
               : NULL;
}

/* Where its section is silent, the provider learns the command's settings from the environment. */
static void share_settings(struct rr_examination *exam)
{
    regrsa_config *config = exam->call->config;

    for (size_t i = 0; regrsa_setting_at(i); i++) {
        const regrsa_setting_info *setting = regrsa_setting_at(i);
        const char *ours = regrsa_config_get(config, setting->id);
        const char *theirs = configured(exam, setting->name);

        if (regrsa_config_source(config, setting->id) == REGRSA_SOURCE_CALLER)
            setenv(setting->variable, ours, 1);
        if (theirs && !rr_option(exam->call, setting->name) &&
            regrsa_config_set(config, setting->id, theirs) != REGRSA_OK)
            (void)snprintf(exam->openssl_error, sizeof exam->openssl_error, "%s",
                           regrsa_error_detail());
    }
}

static int recognise(OSSL_PROVIDER *provider, void *context)
{
    struct rr_examination *exam = context;
    char *name = NULL;
    OSSL_PARAM request[] = {OSSL_PARAM_construct_utf8_ptr("name", &name, 0), OSSL_PARAM_END};

    if (OSSL_PROVIDER_get_params(provider, request) && name && strcmp(name, "regrsa") == 0)
        exam->provider = provider;
    return 1;
}

static const char *follow(const CONF *conf, const char *section, const char *name)
{
    return section ? NCONF_get_string(conf, section, name) : NULL;
}

/* `root` is the setting from which a program starts, such as "openssl_conf". */
static const char *provider_section(const CONF *conf, const char *root)
{
    return follow(conf, follow(conf, follow(conf, "default", root), "providers"), "regrsa");
}

/* OpenSSL passes over a provider that it cannot load, and keeps no error. */
static void explain_absence(struct rr_examination *exam, const CONF *conf)
{
    const char *section = provider_section(conf, "openssl_conf");
    const char *module = follow(conf, section, "module");

    ERR_clear_error();
    if (!section)
        return;

    OSSL_PROVIDER *loaded = OSSL_PROVIDER_try_load(exam->openssl, module ? module : "regrsa", 1);
    if (loaded)
        OSSL_PROVIDER_unload(loaded); /* it was only not activated */
    else
        rr_take_openssl_error(exam->openssl_error, sizeof exam->openssl_error);
}

static void apply_file(struct rr_examination *exam)
{
    CONF *conf = NCONF_new_ex(exam->openssl, NULL);

    if (!conf || NCONF_load(conf, exam->openssl_conf, NULL) <= 0 ||
        CONF_modules_load(conf, NULL, CONF_MFLAGS_DEFAULT_SECTION) <= 0)
        rr_take_openssl_error(exam->openssl_error, sizeof exam->openssl_error);
    OSSL_PROVIDER_do_all(exam->openssl, recognise, exam);
    if (!exam->provider && !*exam->openssl_error)
        explain_absence(exam, conf);
    NCONF_free(conf);
}

bool rr_load_openssl(struct rr_examination *exam)
{
    /* The default context stays unconfigured, so that no mistake in the file stops the doctor. */
    if (OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL)) {
        exam->openssl = OSSL_LIB_CTX_new();
        exam->openssl_conf = CONF_get1_default_config_file();
    }
    if (!exam->openssl || !exam->openssl_conf)
        return rr_refuse(NULL, "cannot start OpenSSL");

    if (*exam->openssl_conf)
        apply_file(exam);
    share_settings(exam);
    return true;
}

void rr_unload_openssl(struct rr_examination *exam)
{
    OSSL_LIB_CTX_free(exam->openssl);
    OPENSSL_free(exam->openssl_conf);
}

/* "openssl genpkey" takes the first key manager for RSA, and ours cannot generate. */
static bool comes_first(const struct rr_examination *exam)
{
    EVP_KEYMGMT *first = EVP_KEYMGMT_fetch(exam->openssl, "RSA", NULL);
    const bool is_ours = first && EVP_KEYMGMT_get0_provider(first) == exam->provider;

    EVP_KEYMGMT_free(first);
    return is_ours;
}

static bool has_companion(const struct rr_examination *exam)
{
    EVP_MD *hash = EVP_MD_fetch(exam->openssl, "SHA256", NULL);
    const bool found = hash != NULL;

    EVP_MD_free(hash);
    ERR_clear_error();
    return found;
}

/* A server sees its section and regrsa.conf, but not the doctor's options or environment. */
static bool server_lacks(const struct rr_examination *exam, const regrsa_setting_info *setting)
{
    const regrsa_source source = regrsa_config_source(exam->call->config, setting->id);
    const char *value = regrsa_config_get(exam->call->config, setting->id);

    if (configured(exam, setting->name) || source == REGRSA_SOURCE_FILE ||
        setting->id == REGRSA_SETTING_KEYS || setting->id == REGRSA_SETTING_INIT_ON_FREE)
        return false;
    if (setting->id == REGRSA_SETTING_PASSPHRASE_FILE)
        return exam->backend.backend == REGRSA_BACKEND_PROCESS;
    return value && setting->fallback && strcmp(value, setting->fallback) != 0;
}

static void warn_of_missing_settings(struct rr_examination *exam)
{
    for (size_t i = 0; regrsa_setting_at(i); i++)
        if (server_lacks(exam, regrsa_setting_at(i)))
            rr_finding(exam, RR_WARNING, "provider", RECONFIGURE ", giving it that option",
                       "\"%s\" sets no %s, which a server needs there", exam->openssl_conf,
                       regrsa_setting_at(i)->name);
}

/* A property query in the file applies to every algorithm that a program fetches. */
static bool examine_properties(struct rr_examination *exam, const CONF *conf)
{
    const char *section = follow(conf, follow(conf, "default", "openssl_conf"), "alg_section");
    const char *name =
        follow(conf, section, "default_properties") ? "default_properties" : "fips_mode";
    const char *value = follow(conf, section, name);
    EVP_SIGNATURE *ours = value ? EVP_SIGNATURE_fetch(exam->openssl, "REGRSA", NULL) : NULL;
    const bool is_excluded = ours == NULL;

    EVP_SIGNATURE_free(ours);
    if (value && is_excluded)
        return rr_finding(exam, RR_BROKEN, "provider",
                          "remove that line, or make it a preference by a \"?\" before each term",
                          "\"%s\" sets %s = \"%s\", which shuts regrsa out", exam->openssl_conf,
                          name, value);
    if (value && strstr(value, "=regrsa"))
        return rr_finding(exam, RR_BROKEN, "provider",
                          "remove that line; sealed keys do not need it",
                          "\"%s\" sets %s = \"%s\", which puts regrsa first and so breaks "
                          "\"openssl genpkey\"",
                          exam->openssl_conf, name, value);
    return true;
}

/* Checks what only the file's text shows. */
static bool examine_text(struct rr_examination *exam)
{
    CONF *conf = NCONF_new_ex(exam->openssl, NULL);
    const bool is_read = conf && NCONF_load(conf, exam->openssl_conf, NULL) > 0;
    const bool usable = !is_read || examine_properties(exam, conf);

    if (is_read && !provider_section(conf, "nodejs_conf"))
        rr_finding(exam, RR_WARNING, "provider", RECONFIGURE,
                   "\"%s\" does not switch it on under nodejs_conf, which Node.js reads",
                   exam->openssl_conf);
    NCONF_free(conf);
    ERR_clear_error();
    return usable;
}

bool rr_examine_provider(struct rr_examination *exam)
{
    const char *file = exam->openssl_conf;

    if (*exam->openssl_error)
        return rr_finding(exam, RR_BROKEN, "provider",
                          "correct that file; \"regrsa openssl-config\" prints a working one",
                          "cannot apply \"%s\": %s", file, exam->openssl_error);
    if (!exam->provider) {
        rr_finding(exam, RR_WARNING, "provider", RECONFIGURE,
                   "\"%s\" does not switch it on, so other programs cannot use sealed keys", file);
        return false;
    }
    if (!examine_text(exam))
        return false;
    if (!has_companion(exam))
        return rr_finding(exam, RR_BROKEN, "provider", RECONFIGURE,
                          "\"%s\" does not activate \"default\", so nothing offers a hash", file);
    if (comes_first(exam))
        return rr_finding(exam, RR_BROKEN, "provider",
                          "list \"default\" before \"regrsa\", and do not prefer it by a property",
                          "\"%s\" puts regrsa first, which breaks \"openssl genpkey\"", file);
    if (OpenSSL_version_num() < OLDEST_OPENSSL)
        rr_finding(exam, RR_WARNING, "provider", "use OpenSSL 3.0.13 or later",
                   "%s may fail to load a sealed key or to match it with its certificate",
                   OpenSSL_version(OPENSSL_VERSION));
    warn_of_missing_settings(exam);
    return rr_finding(exam, RR_FINE, "provider", NULL, "switched on by \"%s\"", file);
}
