// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* C_FindObjects. A label, an ID or a class spares it from reading what cannot match. */
#include "object.h"
#include "pkcs11/directory/chain_walk.h"
#include "pkcs11/ec/ec.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct query {
    struct rr_token *token;
    struct rr_template template;
    struct rr_search *results;
    bool hides_keys;
    bool has_found_private_key;
    struct rr_bytes preferred; /* a certificate that comes first if it is found */
};

/* ---- One object ------------------------------------------------------------------------------ */

static struct rr_bytes wanted(const struct query *query, CK_ATTRIBUTE_TYPE type)
{
    const CK_ATTRIBUTE *attribute = rr_template_find(query->template, type);

    return attribute ? rr_attribute_bytes(attribute) : (struct rr_bytes){0};
}

static bool admits_class(const struct query *query, CK_OBJECT_CLASS class)
{
    return !rr_template_find(query->template, CKA_CLASS) ||
           rr_bytes_equal(wanted(query, CKA_CLASS), (struct rr_bytes){&class, sizeof(class)});
}

static bool has(const struct rr_object *object, const CK_ATTRIBUTE *attribute)
{
    const struct rr_bytes bytes = rr_attribute_bytes(attribute);
    struct rr_value value;

    /* A name answers to both its IDs, since it can become an alias, or cease to be one. */
    if (attribute->type == CKA_ID && object->files && object->position == 0)
        return rr_bytes_equal(bytes, rr_key_files_key_id(object->files)) ||
               rr_bytes_equal(bytes, rr_key_files_alias_id(object->files));
    return rr_object_attribute(object, &value, attribute->type) == CKR_OK &&
           rr_bytes_equal(bytes, value.bytes);
}

static bool matches(const struct query *query, const struct rr_object *object)
{
    for (size_t i = 0; i < query->template.count; i++)
        if (!has(object, &query->template.attributes[i]))
            return false;
    return true;
}

static CK_RV append(struct rr_search *results, CK_OBJECT_HANDLE handle)
{
    if (results->count == results->capacity) {
        const size_t capacity = 2 * results->capacity + 4;
        CK_OBJECT_HANDLE *grown = reallocarray(results->found, capacity, sizeof(*grown));

        if (!grown)
            return CKR_HOST_MEMORY;
        results->found = grown;
        results->capacity = capacity;
    }
    results->found[results->count++] = handle;
    return CKR_OK;
}

static CK_RV append_from(struct rr_search *results, const struct rr_handles *range, size_t position)
{
    return range->first ? append(results, range->first + position) : CKR_HOST_MEMORY;
}

static CK_RV try_session_object(void *argument, struct rr_session_object *stored)
{
    const struct query *query = argument;
    const struct rr_object object = {.class = stored->handle.class, .stored = stored};

    return matches(query, &object) ? append(query->results, stored->handle.first) : CKR_OK;
}

/* ---- One name -------------------------------------------------------------------------------- */

static CK_RV try_key(struct query *query, struct rr_key_files *files,
                     const struct rr_handles *range)
{
    const struct rr_object object = {.class = range->class, .files = files};
    const bool is_private = range->class == CKO_PRIVATE_KEY;

    if ((is_private && query->hides_keys) || !matches(query, &object))
        return CKR_OK;
    if (is_private && rr_key_would_break_java(regrsa_entry_public(files->entry)))
        return CKR_OK;
    query->has_found_private_key |= is_private;
    return append_from(query->results, range, 0);
}

static bool certificate_matches(const struct query *query, struct rr_key_files *files,
                                size_t position)
{
    return admits_class(query, CKO_CERTIFICATE) &&
           position < rr_key_files_certificate_count(files) &&
           matches(query, &(struct rr_object){CKO_CERTIFICATE, NULL, files, position});
}

static CK_RV append_certificate(struct query *query, struct rr_key_files *files, size_t position)
{
    struct rr_search *results = query->results;

    RR_TRY(append_from(results, &files->handles[RR_CERTIFICATES], position));
    if (rr_bytes_equal(query->preferred,
                       rr_key_files_certificate(files, position, REGRSA_CERTIFICATE_WHOLE))) {
        const CK_OBJECT_HANDLE handle = results->found[results->count - 1];

        results->found[results->count - 1] = results->found[0];
        results->found[0] = handle;
    }
    return CKR_OK;
}

static CK_RV search_name(struct query *query, struct rr_key_files *files)
{
    RR_TRY(try_key(query, files, &files->handles[RR_PRIVATE_KEY]));
    RR_TRY(try_key(query, files, &files->handles[RR_PUBLIC_KEY]));
    return certificate_matches(query, files, 0) ? append_certificate(query, files, 0) : CKR_OK;
}

/* Takes over the reference, which may be NULL. */
static CK_RV search_one_name(struct query *query, struct rr_key_files *files)
{
    const CK_RV result = files ? search_name(query, files) : CKR_OK;

    rr_key_files_release(files);
    return result;
}

/* ---- Every name ------------------------------------------------------------------------------ */

static int compare_bytes(const void *one, const void *other)
{
    const struct rr_bytes *first = one;
    const struct rr_bytes *second = other;

    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return memcmp(first->data, second->data, first->size);
}

/* Adds the certificate to a tsearch() tree. */
static CK_RV note_certificate(void **seen, bool *is_new, const struct rr_key_files *files,
                              size_t position)
{
    const struct rr_bytes der = rr_key_files_certificate(files, position, REGRSA_CERTIFICATE_WHOLE);

    *is_new = !tfind(&der, seen, compare_bytes);
    if (!*is_new)
        return CKR_OK;

    struct rr_bytes *copy = malloc(sizeof(*copy));
    if (copy && tsearch(memcpy(copy, &der, sizeof(der)), seen, compare_bytes))
        return CKR_OK;
    free(copy);
    return CKR_HOST_MEMORY;
}

/* Keys that share an issuer each bring a copy of it, and it may be a key's own certificate too. */
static CK_RV search_issuers(struct query *query, const struct rr_listing *listing, void **seen)
{
    bool is_new;

    for (size_t i = 0; i < listing->count; i++)
        if (certificate_matches(query, listing->by_name[i], 0))
            RR_TRY(note_certificate(seen, &is_new, listing->by_name[i], 0));
    for (size_t i = 0; i < listing->count; i++) {
        struct rr_key_files *files = listing->by_name[i];

        for (size_t position = 1; position < rr_key_files_certificate_count(files); position++) {
            if (!certificate_matches(query, files, position))
                continue;
            RR_TRY(note_certificate(seen, &is_new, files, position));
            if (is_new)
                RR_TRY(append_certificate(query, files, position));
        }
    }
    return CKR_OK;
}

/*
 * OpenSSH takes the key of every certificate for one of the token's. It would offer an issuer's key
 * to servers, and print it among those that a user copies to authorized_keys.
 */
static bool is_openssh(void)
{
    static const char *const programs[] = {"ssh", "ssh-keygen", "ssh-pkcs11-helper"};

    for (size_t i = 0; i < RR_COUNT(programs); i++)
        if (strcmp(program_invocation_short_name, programs[i]) == 0)
            return true;
    return false;
}

static CK_RV search_listing(struct query *query, const struct rr_listing *listing)
{
    void *seen = NULL;

    for (size_t i = 0; i < listing->count; i++)
        RR_TRY(search_name(query, listing->by_name[i]));
    if (!admits_class(query, CKO_CERTIFICATE) || is_openssh())
        return CKR_OK;

    const CK_RV result = search_issuers(query, listing, &seen);
    tdestroy(seen, free);
    return result;
}

/* A walk makes a search for each certificate, so a step looks at the files of its own key only. */
static struct rr_listing *listing_for_walk(struct query *query, struct rr_bytes subject)
{
    struct rr_directory *directory = &query->token->directory;
    struct rr_listing *listing = rr_directory_list(directory);
    const struct rr_key_files *listed =
        listing ? rr_chain_walk_step(&query->preferred, listing, subject) : NULL;
    struct rr_key_files *current =
        listed ? rr_directory_find_name(directory, rr_key_files_name(listed)) : NULL;
    const bool is_fit = current && current == listed;

    rr_key_files_release(current);
    if (is_fit)
        return listing;
    query->preferred = (struct rr_bytes){0};
    rr_listing_release(listing);
    return NULL;
}

static CK_RV search_every_name(struct query *query)
{
    const struct rr_bytes subject = wanted(query, CKA_SUBJECT);
    struct rr_listing *listing =
        subject.size && rr_chain_walk_is_active() ? listing_for_walk(query, subject) : NULL;

    if (!listing)
        listing = rr_directory_scan(&query->token->directory);
    if (!listing)
        return CKR_HOST_MEMORY;

    const CK_RV result = search_listing(query, listing);
    rr_listing_release(listing);
    if (query->has_found_private_key)
        rr_chain_walk_start();
    return result;
}

static CK_RV search_directory(struct query *query)
{
    struct rr_directory *directory = &query->token->directory;
    const struct rr_bytes label = wanted(query, CKA_LABEL);
    const struct rr_bytes id = wanted(query, CKA_ID);

    query->hides_keys =
        !admits_class(query, CKO_PRIVATE_KEY) || rr_login_hides_keys(&query->token->login);
    if (query->hides_keys && !admits_class(query, CKO_PUBLIC_KEY) &&
        !admits_class(query, CKO_CERTIFICATE))
        return CKR_OK;
    if (label.size)
        return search_one_name(query, rr_directory_find_name(directory, label));
    if (id.size)
        return search_one_name(query, rr_directory_find_id(directory, id));
    return search_every_name(query);
}

/* ---- The functions of the standard ----------------------------------------------------------- */

CK_RV C_FindObjectsInit(CK_SESSION_HANDLE session, CK_ATTRIBUTE *templ, CK_ULONG count)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_search *search = &call.session->search;
    struct query query = {.token = call.token, .template = {templ, count}, .results = search};

    RR_TRY(rr_template_check(query.template));
    if (search->is_active)
        return CKR_OPERATION_ACTIVE;
    search->count = search->delivered = 0;
    RR_TRY(search_directory(&query));
    RR_TRY(rr_session_objects_each(try_session_object, &query));
    if (query.has_found_private_key)
        rr_login_open_ahead(&call.token->login);
    search->is_active = true;
    return CKR_OK;
}

CK_RV C_FindObjects(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE *object, CK_ULONG max_object_count,
                    CK_ULONG *object_count)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_search *search = &call.session->search;

    if (!object || !object_count)
        return CKR_ARGUMENTS_BAD;
    if (!search->is_active)
        return CKR_OPERATION_NOT_INITIALIZED;
    for (*object_count = 0; *object_count < max_object_count && search->delivered < search->count;)
        object[(*object_count)++] = search->found[search->delivered++];
    return CKR_OK;
}

CK_RV C_FindObjectsFinal(CK_SESSION_HANDLE session)
{
    RR_ENTER(call, RR_SESSION, session);

    if (!call.session->search.is_active)
        return CKR_OPERATION_NOT_INITIALIZED;
    call.session->search.is_active = false;
    return CKR_OK;
}
