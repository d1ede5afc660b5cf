/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What NAME.key and NAME.crt held at one time. It is shared by counting references. Whatever is
 * slow is done when it is first needed and under no lock; if two threads do it, one result is kept.
 */
#ifndef RR_PKCS11_KEY_FILES_H
#define RR_PKCS11_KEY_FILES_H

#include "file_stamp.h"
#include "pkcs11/objects/handles.h"

#include "lib/private/directory.h"

#include <sys/queue.h>

enum { RR_PRIVATE_KEY, RR_PUBLIC_KEY, RR_CERTIFICATES, RR_HANDLE_RANGES };

/* How the files looked when the directory last read them. */
struct rr_key_stamps {
    struct rr_file_stamp key, certificates;
    bool is_damaged; /* they no longer held a key */
};

struct rr_key_files {
    atomic_size_t references;
    LIST_ENTRY(rr_key_files) link;
    regrsa_entry *entry;
    /* The same key as it was sealed before, since the open vault may not open the new file. */
    struct rr_key_files *earlier;

    regrsa_chain *_Atomic chain;
    regrsa_key *_Atomic key;
    EVP_PKEY *_Atomic public_key;

    struct rr_handles handles[RR_HANDLE_RANGES];
    struct rr_key_stamps stamps; /* under rr_tables_lock() */
    atomic_bool is_alias;        /* another name has the same key, and with it the key's ID */

    const char *name;
    uint8_t alias_id[]; /* the key's ID, followed by the name */
};

/* The result has one reference. */
regrsa_status rr_key_files_read(struct rr_key_files **files, const char *path, const char *name);

/* Each takes NULL too. Releasing needs rr_tables_lock() to be free. */
struct rr_key_files *rr_key_files_share(struct rr_key_files *files);
void rr_key_files_release(struct rr_key_files *files);

struct rr_bytes rr_key_files_name(const struct rr_key_files *files);
struct rr_bytes rr_key_files_key_id(const struct rr_key_files *files);
struct rr_bytes rr_key_files_alias_id(const struct rr_key_files *files);

bool rr_key_files_same_public_key(const struct rr_key_files *one, const struct rr_key_files *other);

/* How many certificates the token shows: none unless one of them is the key's. */
size_t rr_key_files_certificate_count(struct rr_key_files *files);

/* `index` is below that count. */
struct rr_bytes rr_key_files_certificate(const struct rr_key_files *files, size_t index,
                                         regrsa_certificate_part part);

/* Whether a certificate has begun or expired since it lost or won against another. */
bool rr_key_files_order_is_outdated(const struct rr_key_files *files);

/* NULL if memory runs out. */
EVP_PKEY *rr_key_files_public_key(struct rr_key_files *files);

regrsa_status rr_key_files_load(struct rr_key_files *files, const regrsa_key **key,
                                const regrsa_vault *vault);

/* Needs exclusive access. */
void rr_key_files_unload_all(void);

#endif
