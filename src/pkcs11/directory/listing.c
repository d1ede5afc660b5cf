// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "listing.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct filling {
    struct rr_listing *listing;
    size_t total;
};

static void append(const void *node, VISIT visit, void *argument)
{
    const struct filling *filling = argument;
    struct rr_listing *listing = filling->listing;
    struct rr_key_files *files = *(struct rr_key_files *const *)node;

    if (visit != postorder && visit != leaf)
        return;

    const size_t place =
        files->stamps.is_damaged ? filling->total - ++listing->damaged_count : listing->count++;
    listing->by_name[place] = rr_key_files_share(files);
}

static int compare_with_id(const void *id, const void *element)
{
    return memcmp(id, (*(struct rr_key_files *const *)element)->alias_id, REGRSA_KEY_ID_SIZE);
}

/* Of the names of one key, the first that has a certificate file keeps the key's ID. */
static int compare_claims(const void *one, const void *other)
{
    const struct rr_key_files *first = *(struct rr_key_files *const *)one;
    const struct rr_key_files *second = *(struct rr_key_files *const *)other;
    int order = compare_with_id(first->alias_id, other);

    if (order == 0)
        order = !!first->stamps.certificates.error - !!second->stamps.certificates.error;
    return order ? order : strcmp(first->name, second->name);
}

/* Java refuses a token on which two private keys have one ID. */
static void mark_aliases(struct rr_listing *listing)
{
    struct rr_key_files **by_id = listing->by_id;

    memcpy(by_id, listing->by_name, listing->count * sizeof(struct rr_key_files *));
    qsort(by_id, listing->count, sizeof(struct rr_key_files *), compare_claims);
    for (size_t i = 0; i < listing->count; i++) {
        const bool is_alias =
            i > 0 && compare_with_id(by_id[i]->alias_id, &by_id[listing->id_count - 1]) == 0;

        by_id[i]->is_alias = is_alias;
        if (!is_alias)
            by_id[listing->id_count++] = by_id[i];
    }
}

struct rr_listing *rr_listing_new(const void *tree, size_t count)
{
    struct rr_listing *listing =
        calloc(1, sizeof(*listing) + 2 * count * sizeof(struct rr_key_files *));

    if (!listing)
        return NULL;
    listing->references = 1;
    listing->by_id = listing->by_name + count;
    twalk_r(tree, append, &(struct filling){listing, count});
    mark_aliases(listing);
    return listing;
}

void rr_listing_release(struct rr_listing *listing)
{
    if (!listing || --listing->references > 0)
        return;
    for (size_t i = 0; i < listing->count + listing->damaged_count; i++)
        rr_key_files_release(listing->by_name[i]);
    free(listing);
}

const struct rr_key_files *rr_listing_find_id(const struct rr_listing *listing,
                                              const uint8_t id[REGRSA_KEY_ID_SIZE])
{
    struct rr_key_files **found = bsearch(id, listing->by_id, listing->id_count,
                                          sizeof(struct rr_key_files *), compare_with_id);

    return found ? *found : NULL;
}
