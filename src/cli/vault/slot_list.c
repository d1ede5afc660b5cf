// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "slot_list.h"

#include "cli/io/json.h"

#include <stdio.h>
#include <string.h>

const char *rr_slot_kind_name(regrsa_slot_kind kind)
{
    switch (kind) {
    case REGRSA_SLOT_PASSPHRASE:
        return "passphrase";
    case REGRSA_SLOT_RECOVERY:
        return "recovery";
    case REGRSA_SLOT_TPM:
        return "tpm";
    default:
        return "unknown";
    }
}

static void print_detail(const regrsa_slot *slot)
{
    const char *separator = "PCR ";

    if (slot->kdf_mib)
        printf("Argon2id, %u MiB", slot->kdf_mib);
    for (int pcr = 0; pcr < REGRSA_TPM_PCRS; pcr++) {
        if (slot->pcrs >> pcr & 1) {
            printf("%s%d", separator, pcr);
            separator = ",";
        }
    }
    if (!slot->kdf_mib && !slot->pcrs)
        putchar('-');
}

/* The library lets through only names that are safe to print. */
void rr_print_slots(const regrsa_slot_list *list)
{
    size_t width = strlen("NAME");

    for (size_t i = 0; i < list->count; i++) {
        if (strlen(list->slots[i].name) > width)
            width = strlen(list->slots[i].name);
    }
    printf("%-*s  %-10s  DETAIL\n", (int)width, "NAME", "KIND");
    for (const regrsa_slot *slot = list->slots; slot < list->slots + list->count; slot++) {
        printf("%-*s  %-10s  ", (int)width, slot->name, rr_slot_kind_name(slot->kind));
        print_detail(slot);
        putchar('\n');
    }
}

/* Returns the array, or frees both and returns NULL. */
static json_t *append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *describe(const regrsa_slot *slot)
{
    json_t *pcrs = slot->pcrs ? json_array() : json_null();

    for (int pcr = 0; pcr < REGRSA_TPM_PCRS; pcr++) {
        if (slot->pcrs >> pcr & 1)
            pcrs = append(pcrs, json_integer(pcr));
    }
    return rr_json_object((const struct rr_json_field[]){
        {"name", rr_json_text(slot->name)},
        {"kind", rr_json_text(rr_slot_kind_name(slot->kind))},
        {"kdf_memory", slot->kdf_mib ? json_integer(slot->kdf_mib) : json_null()},
        {"pcrs", pcrs},
        {0},
    });
}

bool rr_print_slots_as_json(const regrsa_slot_list *list)
{
    json_t *slots = json_array();

    for (size_t i = 0; i < list->count; i++)
        slots = append(slots, describe(&list->slots[i]));
    return rr_json_print(rr_json_object((const struct rr_json_field[]){
        {"format", json_integer(list->format)},
        {"retired_keys", json_integer((json_int_t)list->retired_keys)},
        {"slots", slots},
        {0},
    }));
}
