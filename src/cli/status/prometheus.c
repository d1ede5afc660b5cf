// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Prometheus's text format, as node_exporter's textfile collector reads it. */
#include "status.h"

#include "cli/io/report.h"

#include <regrsa_directory.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each key's values, by the names that the agent's counts have. */
struct key_series {
    json_t *by_labels;    /* an object, so that no series appears twice */
    json_t *unnamed;      /* the agent's counts by fingerprint, less those that have found a name */
    json_t *counts;       /* all of them */
    const char *vault_id; /* of the master key that would be used, or empty */
    unsigned int errors;
    bool out_of_memory;
};

static void print_head(const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');

    printf("# HELP regrsa_%s %s\n# TYPE regrsa_%s %s\n", name, help, name,
           suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

static void print_metric(const char *name, const char *help, uint64_t value)
{
    print_head(name, help);
    printf("regrsa_%s %" PRIu64 "\n", name, value);
}

/* The format has three escapes, and takes only UTF-8. Other controls could steer a terminal. */
static bool print_label(FILE *stream, const char *label, const char *value)
{
    json_t *valid = *value ? rr_json_text(value) : json_string("");

    if (!valid)
        return false;
    (void)fprintf(stream, "%s=\"", label);
    for (const uint8_t *next = (const uint8_t *)json_string_value(valid); *next; next++) {
        const bool is_c1 = next[0] == 0xc2 && next[1] < 0xa0;

        if (*next == '"' || *next == '\\' || *next == '\n')
            (void)fprintf(stream, "\\%c", *next == '\n' ? 'n' : *next);
        else if (*next < ' ' || *next == 0x7f || is_c1)
            (void)fputs("\xef\xbf\xbd", stream);
        else
            (void)fputc(*next, stream);
        next += is_c1;
    }
    (void)fputc('"', stream);
    json_decref(valid);
    return true;
}

/* Takes over `values`. */
static void add_series(struct key_series *series, const char *name, const char *fingerprint,
                       json_t *values)
{
    char *labels = NULL;
    size_t size;
    FILE *stream = open_memstream(&labels, &size);
    bool is_made = stream && print_label(stream, "name", name) && fputc(',', stream) != EOF &&
                   print_label(stream, "fingerprint", fingerprint);

    if (stream)
        is_made &= fclose(stream) == 0;
    series->out_of_memory |= !is_made || json_object_set(series->by_labels, labels, values) != 0;
    json_decref(values);
    free(labels);
}

static void note_error(struct key_series *series, const char *name, const char *cause)
{
    series->errors++;
    rr_note("warning: the key \"%s\": %s", name, cause);
}

static void add_expiry(struct key_series *series, json_t *values, const regrsa_entry *entry,
                       const char *name)
{
    regrsa_chain *chain = NULL;

    if (regrsa_chain_parse(&chain, entry) != REGRSA_OK)
        note_error(series, name, regrsa_error_detail());
    else if (regrsa_chain_matches(chain))
        series->out_of_memory |=
            json_object_set_new(values, "expiry", json_integer(regrsa_chain_expiry(chain, 0))) != 0;
    else if (regrsa_chain_count(chain))
        note_error(series, name, "its certificate is another key's");
    regrsa_chain_free(chain);
}

static void check_vault(struct key_series *series, const regrsa_entry *entry, const char *name)
{
    char id[REGRSA_VAULT_ID_TEXT_SIZE];

    regrsa_vault_id_text(id, regrsa_public_key_vault_id(regrsa_entry_public(entry)));
    if (*series->vault_id && strcmp(id, series->vault_id) != 0)
        note_error(series, name, "it is sealed under another master key than the one in use");
}

static void add_named_key(struct key_series *series, const char *name, const char *path)
{
    char fingerprint[REGRSA_FINGERPRINT_SIZE];
    regrsa_entry *entry = NULL;

    if (regrsa_entry_read(&entry, path) == REGRSA_OK &&
        regrsa_public_key_fingerprint(regrsa_entry_public(entry), fingerprint) == REGRSA_OK) {
        json_t *counts = json_object_get(series->counts, fingerprint);
        json_t *values = counts ? json_copy(counts) : json_object();

        json_object_del(series->unnamed, fingerprint);
        check_vault(series, entry, name);
        add_expiry(series, values, entry, name);
        add_series(series, name, fingerprint, values);
    } else {
        note_error(series, name, regrsa_error_detail());
    }
    regrsa_entry_free(entry);
}

static void add_key_directory(struct key_series *series, const regrsa_config *config)
{
    regrsa_directory *directory;
    const regrsa_status status = regrsa_directory_open(&directory, config);

    if (status == REGRSA_OK) {
        for (size_t i = 0; i < regrsa_directory_count(directory); i++)
            add_named_key(series, regrsa_directory_name(directory, i),
                          regrsa_directory_path(directory, i));
        regrsa_directory_close(directory);
    } else if (status != REGRSA_ERR_NOT_FOUND ||
               regrsa_config_source(config, REGRSA_SETTING_KEYS) != REGRSA_SOURCE_DEFAULT) {
        series->errors++;
        rr_note("warning: %s", regrsa_error_detail());
    }
}

static void collect(struct key_series *series, const struct rr_state *state,
                    const regrsa_config *config)
{
    for (size_t i = 0; i < json_array_size(state->keys); i++) {
        json_t *counts = json_array_get(state->keys, i);
        const char *fingerprint = json_string_value(json_object_get(counts, "fingerprint"));

        series->out_of_memory |= json_object_set(series->counts, fingerprint, counts) != 0 ||
                                 json_object_set(series->unnamed, fingerprint, counts) != 0;
    }
    add_key_directory(series, config);
    for (void *next = json_object_iter(series->unnamed); next;
         next = json_object_iter_next(series->unnamed, next))
        add_series(series, "", json_object_iter_key(next),
                   json_incref(json_object_iter_value(next)));
}

/* A key that the agent has not seen has counts of 0, but a key without a certificate no expiry. */
static void print_for_keys(const struct key_series *series, const char *name, const char *field,
                           const char *help)
{
    print_head(name, help);
    for (void *next = json_object_iter(series->by_labels); next;
         next = json_object_iter_next(series->by_labels, next)) {
        const json_t *value = json_object_get(json_object_iter_value(next), field);

        if (value || strcmp(field, "expiry") != 0)
            printf("regrsa_%s{%s} %lld\n", name, json_object_iter_key(next),
                   json_integer_value(value));
    }
}

static void print_backend(const struct rr_state *state)
{
    const regrsa_info *info = &state->info;

    print_metric("up", "Whether the backend can be reached.", !*state->error);
    print_metric("ready", "Whether signing would work.", state->is_ready);
    if (*state->error)
        return;
    print_head("info", "The version, the backend and the engine.");
    printf("regrsa_info{version=\"%s\",backend=\"%s\",", regrsa_version(),
           regrsa_backend_name(info->backend));
    print_label(stdout, "engine", info->engine);
    puts("} 1");
    print_metric("locked", "Whether the backend lacks the master key.",
                 info->lock_reason != REGRSA_UNLOCKED);
    if (info->backend == REGRSA_BACKEND_PROCESS)
        return;
    print_metric("operations_total", "Private operations completed.", info->operations);
    print_metric("restarts_total", "Steps that were interrupted and run again.", info->restarts);
    print_metric("faults_total", "Results that failed their check.", info->faults);
}

static void print_keys(const struct key_series *series, bool has_counts)
{
    if (has_counts) {
        print_for_keys(series, "key_operations_total", "operations",
                       "A key's operations through the agent.");
        print_for_keys(series, "key_refusals_total", "refusals", "A key's requests that failed.");
        print_for_keys(series, "key_faults_total", "faults",
                       "A key's results that failed their check.");
    }
    print_for_keys(series, "key_certificate_expiry_timestamp_seconds", "expiry",
                   "When a key's certificate expires.");
    print_metric("key_errors", "Keys or certificates that cannot be read or used, or do not match.",
                 series->errors);
}

bool rr_print_metrics(const struct rr_state *state, const regrsa_config *config)
{
    struct key_series series = {.by_labels = json_object(),
                                .unnamed = json_object(),
                                .counts = json_object(),
                                .vault_id =
                                    *state->unlocked_id ? state->unlocked_id : state->vault_id};

    collect(&series, state, config);
    if (!series.out_of_memory) {
        print_backend(state);
        print_keys(&series, state->keys != NULL);
    }
    json_decref(series.by_labels);
    json_decref(series.unnamed);
    json_decref(series.counts);
    return !series.out_of_memory || rr_refuse(NULL, "cannot write the metrics: out of memory");
}
