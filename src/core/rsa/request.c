// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "request.h"

static_assert((int)RR_MAX_MODULUS_BYTES <= (int)RR_MAX_OPERAND_BYTES, "a number fits the work");

static bool wants_rejection_key(const struct rr_request *request)
{
    return request->operation == RR_RSA_PRIVATE_WITH_REJECTION_KEY;
}

static bool is_below(const uint8_t *big_endian, const uint8_t *little_endian, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (big_endian[i] != little_endian[size - 1 - i])
            return big_endian[i] < little_endian[size - 1 - i];
    }
    return false;
}

/*
 * No blinding factor changes 0, so the engine gets 1 in its place. Each is its own result. The last
 * of the input's spare bytes records that, since no engine reads it and its twin is compared.
 */
#define WAS_ZERO(work) ((work)->input[sizeof((work)->input) - 1])

static bool input_is_zero(const struct rr_request *request)
{
    uint8_t any = 0;

    for (size_t i = 0; i < request->input_size; i++)
        any |= request->input[i];
    return any == 0;
}

enum rr_status rr_rsa_check_request(const struct rr_request *request)
{
    const size_t size = rr_key_modulus_bytes(request->key);
    const size_t extra = wants_rejection_key(request) ? RR_REJECTION_KEY_BYTES : 0;

    if (size > RR_MAX_MODULUS_BYTES) /* the key has changed since it was validated */
        return RR_ERR_TAG;
    if ((request->operation != RR_RSA_PRIVATE && !extra) || request->input_size != size ||
        request->output_size != size + extra)
        return RR_ERR_REQUEST;
    return is_below(request->input, rr_key_modulus(request->key), size) ? RR_OK : RR_ERR_RANGE;
}

/* The message is public, so it is padded here and the engine only compresses whole blocks. */
static void pad_rejection_message(struct rr_work *work, const uint8_t *input, size_t size)
{
    const size_t length_field_bytes = 8;
    const size_t blocks = (size + length_field_bytes) / RR_SHA256_BLOCK_BYTES + 1;
    const size_t hashed_bits = 8 * (RR_SHA256_BLOCK_BYTES + size); /* the key's block is first */
    uint8_t *end = work->message + blocks * RR_SHA256_BLOCK_BYTES;

    memcpy(work->message, input, size);
    work->message[size] = 0x80;
    end[-2] = (uint8_t)(hashed_bits >> 8);
    end[-1] = (uint8_t)hashed_bits;
    work->message_blocks = (uint32_t)blocks;
}

void rr_rsa_write_input(struct rr_work *work, const struct rr_request *request)
{
    rr_copy_reversed(work->input, request->input, request->input_size);
    WAS_ZERO(work) = input_is_zero(request);
    work->input[0] |= WAS_ZERO(work);
    if (wants_rejection_key(request))
        pad_rejection_message(work, request->input, request->input_size);
}

bool rr_rsa_read_output(const struct rr_work *work, const struct rr_request *request)
{
    const size_t size = request->input_size;
    const size_t extra = wants_rejection_key(request) ? RR_REJECTION_KEY_BYTES : 0;

    if (!RR_TWIN_AGREES(work, output, (size + 7) / 8 * 8) ||
        !RR_TWIN_AGREES(work, second_output, extra))
        return false;
    rr_copy_reversed(request->output, work->output, size);
    request->output[size - 1] ^= WAS_ZERO(work);
    memcpy(request->output + size, work->second_output, extra);
    return true;
}
