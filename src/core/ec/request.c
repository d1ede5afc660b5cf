// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "request.h"

static bool is_blank(const struct rr_key *key, size_t size)
{
    union rr_ec_key blank;

    rr_ec_blank_key(&blank, key->type, key->vault_id);
    return memcmp(key, &blank, size) == 0;
}

static bool is_valid(const struct rr_request *request, const struct rr_curve *curve)
{
    const size_t key_bytes =
        sizeof(struct rr_key) + curve->public_bytes + curve->secret_bytes + RR_TAG_BYTES;

    if (request->operation == RR_EC_GENERATE)
        return !request->input_size && request->output_size == key_bytes &&
               is_blank(request->key, key_bytes);
    if (request->operation != curve->signing || request->output_size != 2 * curve->number_bytes)
        return false;
    if (request->operation == RR_ED25519_SIGN)
        return request->input_size <= RR_ED25519_MAX_MESSAGE_BYTES;
    return request->input_size && request->input_size <= RR_ECDSA_MAX_DIGEST_BYTES;
}

enum rr_status rr_ec_check_request(const struct rr_request *request)
{
    const struct rr_curve *curve = rr_curve_of(request->key);

    if (!curve) /* the key has changed since it was validated */
        return RR_ERR_TAG;
    return is_valid(request, curve) ? RR_OK : RR_ERR_REQUEST;
}

/* Both orders have whole bytes, so z is the digest's leftmost bytes. */
static void write_digest(struct rr_work *work, const struct rr_request *request)
{
    const size_t width = request->output_size / 2;

    rr_copy_reversed(work->input, request->input,
                     request->input_size < width ? request->input_size : width);
}

/* A bad pointer or a page on the disk must fault here, and not while registers hold secrets. */
static void touch_pages(const volatile uint8_t *bytes, size_t size)
{
    const size_t page_bytes = 4096;

    for (size_t at = 0; at < size; at += page_bytes)
        (void)bytes[at];
    if (size)
        (void)bytes[size - 1];
}

static void write_message(struct rr_work *work, const struct rr_request *request)
{
    struct rr_ed25519_input input = {.size = request->input_size, .address = request->input};
    const size_t tail_bytes = request->input_size % sizeof(input.tail);

    touch_pages(request->input, request->input_size);
    if (tail_bytes)
        memcpy(input.tail, request->input + request->input_size - tail_bytes, tail_bytes);
    input.tail[tail_bytes] = 0x80;
    memcpy(work->input, &input, sizeof(input));
}

void rr_ec_write_input(struct rr_work *work, const struct rr_request *request)
{
    if (request->operation == RR_ECDSA_SIGN)
        write_digest(work, request);
    else if (request->operation == RR_ED25519_SIGN)
        write_message(work, request);
    else
        memcpy(work->input, request->key, sizeof(*request->key));
}

bool rr_ec_read_output(const struct rr_work *work, const struct rr_request *request)
{
    const size_t half = request->output_size / 2;

    if (!RR_TWIN_AGREES(work, output, request->output_size))
        return false;
    if (request->operation == RR_ECDSA_SIGN) {
        rr_copy_reversed(request->output, work->output, half);
        rr_copy_reversed(request->output + half, work->output + half, half);
    } else {
        memcpy(request->output, work->output, request->output_size);
    }
    return true;
}
