// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_stats.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

enum { MAX_FILES = 65536 };

/* One key may be sealed in several files, which share its counts. */
struct file {
    uint8_t id[REGRSA_AGENT_KEY_ID_SIZE];
    regrsa_key_counts *counts;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct file files[MAX_FILES];
static regrsa_key_counts keys[MAX_FILES];
static size_t file_count, key_count;
static void *files_by_id;

static int compare_ids(const void *one, const void *other)
{
    return memcmp(one, other, REGRSA_AGENT_KEY_ID_SIZE);
}

static regrsa_key_counts *find(const uint8_t *id)
{
    struct file *const *file = tfind(id, &files_by_id, compare_ids);

    return file ? (*file)->counts : NULL;
}

static regrsa_key_counts *enter(const uint8_t *id, const char *fingerprint)
{
    if (find(id) || file_count == MAX_FILES)
        return find(id);

    struct file *file = &files[file_count];
    memcpy(file->id, id, sizeof(file->id));
    if (!tsearch(file, &files_by_id, compare_ids))
        return NULL;
    file_count++;
    for (file->counts = keys; file->counts < keys + key_count; file->counts++) {
        if (strcmp(file->counts->fingerprint, fingerprint) == 0)
            return file->counts;
    }
    key_count++;
    memcpy(file->counts->fingerprint, fingerprint, REGRSA_FINGERPRINT_SIZE);
    return file->counts;
}

const char *rr_key_stats_fingerprint(char text[REGRSA_FINGERPRINT_SIZE], const uint8_t *sealed,
                                     size_t size)
{
    regrsa_public_key *key;

    pthread_mutex_lock(&mutex);
    const regrsa_key_counts *counts = find(sealed + size - REGRSA_AGENT_KEY_ID_SIZE);
    pthread_mutex_unlock(&mutex);
    if (counts)
        return memcpy(text, counts->fingerprint, REGRSA_FINGERPRINT_SIZE);
    if (regrsa_public_key_parse(&key, sealed, size) != REGRSA_OK)
        return NULL;

    const regrsa_status status = regrsa_public_key_fingerprint(key, text);
    regrsa_public_key_free(key);
    return status == REGRSA_OK ? text : NULL;
}

void rr_key_stats_add(const uint8_t *sealed, size_t size, const regrsa_key_counts *use,
                      bool is_authentic)
{
    const uint8_t *id = sealed + size - REGRSA_AGENT_KEY_ID_SIZE;
    char text[REGRSA_FINGERPRINT_SIZE];

    pthread_mutex_lock(&mutex);
    regrsa_key_counts *counts = find(id);
    if (!counts && is_authentic && file_count < MAX_FILES) {
        pthread_mutex_unlock(&mutex);
        const char *fingerprint = rr_key_stats_fingerprint(text, sealed, size);
        pthread_mutex_lock(&mutex);
        counts = fingerprint ? enter(id, fingerprint) : NULL;
    }
    if (counts) {
        counts->loads += use->loads;
        counts->operations += use->operations;
        counts->refusals += use->refusals;
        counts->faults += use->faults;
    }
    pthread_mutex_unlock(&mutex);
}

size_t rr_key_stats_list(uint8_t *bytes, size_t capacity, size_t first)
{
    size_t size = 0;

    pthread_mutex_lock(&mutex);
    for (size_t i = first; i < key_count && size + sizeof(*keys) <= capacity; i++) {
        memcpy(bytes + size, &keys[i], sizeof(*keys));
        size += sizeof(*keys);
    }
    pthread_mutex_unlock(&mutex);
    return size;
}
