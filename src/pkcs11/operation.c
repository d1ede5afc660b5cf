// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "operation.h"

#include "objects/object.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <stdlib.h>
#include <string.h>

static const struct {
    CK_FLAGS mechanism_flag;
    CK_FLAGS use;
    CK_OBJECT_CLASS key_class;
    CK_ATTRIBUTE_TYPE key_flag;
} kinds[] = {
    [RR_SIGN] = {CKF_SIGN, CKF_SIGN, CKO_PRIVATE_KEY, CKA_SIGN},
    [RR_VERIFY] = {CKF_VERIFY, CKF_VERIFY, CKO_PUBLIC_KEY, CKA_VERIFY},
    [RR_ENCRYPT] = {CKF_ENCRYPT, CKF_ENCRYPT, CKO_PUBLIC_KEY, CKA_ENCRYPT},
    [RR_DECRYPT] = {CKF_DECRYPT, CKF_DECRYPT, CKO_PRIVATE_KEY, CKA_DECRYPT},
    [RR_DIGEST] = {.mechanism_flag = CKF_DIGEST, .use = CKF_DIGEST},
    [RR_WRAP] = {CKF_WRAP, CKF_ENCRYPT, CKO_PUBLIC_KEY, CKA_WRAP},
    [RR_UNWRAP] = {CKF_UNWRAP, CKF_DECRYPT, CKO_PRIVATE_KEY, CKA_UNWRAP},
};

/* ---- Beginning and ending -------------------------------------------------------------------- */

void rr_operation_end(struct rr_operation **operation)
{
    struct rr_operation *ended = *operation;

    if (!ended)
        return;
    *operation = NULL;
    EVP_PKEY_free(ended->public_key);
    EVP_MD_CTX_free(ended->hashing);
    OPENSSL_clear_free(ended->input, ended->input_len);
    free(ended->label);
    free(ended);
}

static CK_RV begin_hashing(struct rr_operation *operation, regrsa_hash hash)
{
    EVP_MD *algorithm =
        rr_libctx() ? EVP_MD_fetch(rr_libctx(), regrsa_hash_name(hash), NULL) : NULL;

    operation->hashing = algorithm ? EVP_MD_CTX_new() : NULL;
    const bool begun = operation->hashing && EVP_DigestInit_ex(operation->hashing, algorithm, NULL);
    EVP_MD_free(algorithm);
    return begun ? CKR_OK : CKR_HOST_MEMORY;
}

static CK_RV copy_label(struct rr_operation *operation)
{
    regrsa_scheme *scheme = &operation->scheme;

    if (!scheme->label)
        return CKR_OK;
    operation->label = malloc(scheme->label_len);
    if (!operation->label)
        return CKR_HOST_MEMORY;
    scheme->label = memcpy(operation->label, scheme->label, scheme->label_len);
    return CKR_OK;
}

/* A logout takes the handles of private keys away, and is then the more useful cause to name. */
static CK_RV missing_key(const struct rr_token *token, CK_OBJECT_CLASS class)
{
    return class == CKO_PRIVATE_KEY && rr_login_hides_keys(&token->login) ? CKR_USER_NOT_LOGGED_IN
                                                                          : CKR_KEY_HANDLE_INVALID;
}

/* After a failure: a key that was moved to the backend's new vault has a new file. */
static bool find_new_file(struct rr_object *key, struct rr_token *token, CK_OBJECT_HANDLE handle)
{
    struct rr_key_files *current =
        rr_directory_find_name(&token->directory, rr_key_files_name(key->files));
    const bool is_new =
        current && current != key->files && current->handles[RR_PRIVATE_KEY].first == handle;

    rr_key_files_release(is_new ? key->files : current);
    if (is_new)
        key->files = current;
    return is_new;
}

static CK_RV take_key(struct rr_operation *operation, struct rr_token *token,
                      enum rr_operation_kind kind, const CK_MECHANISM *request,
                      CK_OBJECT_HANDLE handle)
{
    RR_OBJECT(key);
    const regrsa_key *loaded;

    if (!rr_object_get(&key, token, handle))
        return missing_key(token, kinds[kind].key_class);
    if (kind >= RR_SESSION_OPERATIONS && key.class != kinds[kind].key_class)
        return CKR_KEY_TYPE_INCONSISTENT;
    if (!rr_object_flag(&key, kinds[kind].key_flag))
        return CKR_KEY_FUNCTION_NOT_PERMITTED;
    if (key.class != kinds[kind].key_class || rr_object_key_type(&key) != operation->key_type)
        return CKR_KEY_TYPE_INCONSISTENT;

    if (key.class == CKO_PRIVATE_KEY) {
        CK_RV result = rr_login_load_key(&token->login, &loaded, key.files);

        if (result == CKR_FUNCTION_FAILED && find_new_file(&key, token, handle))
            result = rr_login_load_key(&token->login, &loaded, key.files);
        RR_TRY(result);
    }

    const regrsa_public_key *sealed = key.files ? regrsa_entry_public(key.files->entry) : NULL;
    if (sealed ? !operation->key_type->allows(sealed, operation->mechanism)
               : !rr_session_object_allows(key.stored, request->mechanism))
        return CKR_MECHANISM_INVALID;

    if (key.class == CKO_PRIVATE_KEY) {
        operation->private_key = handle;
    } else {
        EVP_PKEY *public_key = sealed ? rr_key_files_public_key(key.files) : key.stored->public_key;

        if (!public_key || !EVP_PKEY_up_ref(public_key))
            return CKR_HOST_MEMORY;
        operation->public_key = public_key;
    }
    operation->key_bits = sealed ? regrsa_public_key_bits(sealed)
                                 : (unsigned int)EVP_PKEY_get_bits(operation->public_key);
    RR_TRY(operation->key_type->begin(operation, request, sealed));
    return copy_label(operation);
}

CK_RV rr_operation_begin(struct rr_operation **operation, struct rr_token *token,
                         enum rr_operation_kind kind, const CK_MECHANISM *request,
                         CK_OBJECT_HANDLE key)
{
    const struct rr_token_key_type *key_type;
    const struct rr_mechanism *mechanism = rr_mechanism_find(&key_type, request->mechanism);

    if (!mechanism || !(mechanism->uses & kinds[kind].mechanism_flag))
        return CKR_MECHANISM_INVALID;

    struct rr_operation *made = malloc(sizeof(*made));
    if (!made)
        return CKR_HOST_MEMORY;
    *made = (struct rr_operation){.use = kinds[kind].use,
                                  .mechanism = mechanism,
                                  .key_type = key_type,
                                  .output_len = regrsa_hash_size(mechanism->hash)};

    CK_RV result = key_type ? take_key(made, token, kind, request, key) : CKR_OK;
    if (result == CKR_OK && mechanism->hash)
        result = begin_hashing(made, mechanism->hash);
    if (result == CKR_OK)
        *operation = made;
    else
        rr_operation_end(&made);
    return result;
}

/* ---- Input ----------------------------------------------------------------------------------- */

static CK_RV wrong_length(const struct rr_operation *operation)
{
    return operation->use == CKF_DECRYPT ? CKR_ENCRYPTED_DATA_LEN_RANGE : CKR_DATA_LEN_RANGE;
}

CK_RV rr_operation_update(struct rr_operation *operation, struct rr_bytes part)
{
    operation->is_in_parts = true;
    if (part.size == 0)
        return CKR_OK;
    if (!part.data)
        return CKR_ARGUMENTS_BAD;
    if (operation->hashing)
        return EVP_DigestUpdate(operation->hashing, part.data, part.size) ? CKR_OK
                                                                          : CKR_FUNCTION_FAILED;
    if (part.size > operation->max_input_len - operation->input_len)
        return wrong_length(operation);

    const size_t needed = operation->input_len + part.size;
    if (needed > operation->input_room) {
        /* Doubled, since an Ed25519 message may come in thousands of parts. */
        uint8_t *grown = OPENSSL_clear_realloc(operation->input, operation->input_len, 2 * needed);

        if (!grown)
            return CKR_HOST_MEMORY;
        operation->input = grown;
        operation->input_room = 2 * needed;
    }
    memcpy(operation->input + operation->input_len, part.data, part.size);
    operation->input_len += part.size;
    return CKR_OK;
}

struct input {
    struct rr_bytes bytes; /* what the key works on */
    uint8_t digest[EVP_MAX_MD_SIZE];
};

static CK_RV finish_input(struct rr_operation *operation, struct input *input,
                          const struct rr_bytes *whole)
{
    if (operation->hashing) {
        if (whole)
            RR_TRY(rr_operation_update(operation, *whole));
        input->bytes =
            (struct rr_bytes){input->digest, regrsa_hash_size(operation->mechanism->hash)};
        return EVP_DigestFinal_ex(operation->hashing, input->digest, NULL) ? CKR_OK
                                                                           : CKR_FUNCTION_FAILED;
    }
    input->bytes = whole ? *whole : (struct rr_bytes){operation->input, operation->input_len};
    if (!input->bytes.data && input->bytes.size)
        return CKR_ARGUMENTS_BAD;
    if (!input->bytes.data)
        input->bytes.data = "";
    return input->bytes.size < operation->min_input_len ||
                   input->bytes.size > operation->max_input_len
               ? wrong_length(operation)
               : CKR_OK;
}

/* ---- Output ---------------------------------------------------------------------------------- */

/* The library wants room for the longest message, and the caller may offer less. */
static CK_RV decrypt(const struct rr_operation *operation, const struct rr_login *login,
                     const regrsa_key *key, CK_BYTE *out, CK_ULONG *out_len, struct rr_bytes in)
{
    uint8_t message[REGRSA_MAX_KEY_SIZE];
    size_t length = 0;
    CK_RV result =
        rr_login_error(login, operation->key_type->decrypt(operation, key, message, &length, in),
                       CKR_ENCRYPTED_DATA_INVALID);

    if (result == CKR_OK)
        result = rr_offer_length(out, out_len, length);
    if (result == CKR_OK)
        memcpy(out, message, length);
    explicit_bzero(message, sizeof(message));
    return result;
}

static CK_RV use_files(const struct rr_operation *operation, struct rr_login *login,
                       struct rr_key_files *files, CK_BYTE *out, CK_ULONG *out_len,
                       struct rr_bytes in)
{
    const regrsa_key *key;

    RR_TRY(rr_login_load_key(login, &key, files));
    if (operation->use == CKF_DECRYPT)
        return decrypt(operation, login, key, out, out_len, in);
    return rr_login_error(login, operation->key_type->sign(operation, key, out, in),
                          CKR_DATA_INVALID);
}

static CK_RV use_private_key(const struct rr_operation *operation, struct rr_token *token,
                             CK_BYTE *out, CK_ULONG *out_len, struct rr_bytes in)
{
    RR_OBJECT(key);

    if (!rr_object_get(&key, token, operation->private_key))
        return missing_key(token, CKO_PRIVATE_KEY);

    const CK_RV result = use_files(operation, &token->login, key.files, out, out_len, in);
    return result == CKR_FUNCTION_FAILED && find_new_file(&key, token, operation->private_key)
               ? use_files(operation, &token->login, key.files, out, out_len, in)
               : result;
}

CK_RV rr_operation_output(struct rr_operation *operation, struct rr_token *token, CK_BYTE *out,
                          CK_ULONG *out_len, const struct rr_bytes *whole)
{
    struct input input;

    if (whole && operation->is_in_parts)
        return CKR_OPERATION_ACTIVE;
    if (!out || !out_len || operation->use != CKF_DECRYPT)
        RR_TRY(rr_offer_length(out, out_len, operation->output_len));
    if (!out)
        return CKR_OK;
    RR_TRY(finish_input(operation, &input, whole));
    if (operation->private_key)
        return use_private_key(operation, token, out, out_len, input.bytes);
    if (operation->use == CKF_DIGEST) {
        memcpy(out, input.bytes.data, input.bytes.size);
        return CKR_OK;
    }

    ERR_set_mark();
    const CK_RV result = operation->key_type->encrypt(operation, out, input.bytes);
    ERR_pop_to_mark();
    return result;
}

CK_RV rr_operation_verify(struct rr_operation *operation, const struct rr_bytes *whole,
                          struct rr_bytes signature)
{
    struct input input;

    if (whole && operation->is_in_parts)
        return CKR_OPERATION_ACTIVE;
    if (!signature.data && signature.size)
        return CKR_ARGUMENTS_BAD;
    if (signature.size != operation->output_len)
        return CKR_SIGNATURE_LEN_RANGE;
    RR_TRY(finish_input(operation, &input, whole));

    ERR_set_mark();
    const CK_RV result = operation->key_type->verify(operation, input.bytes, signature);
    ERR_pop_to_mark();
    return result;
}
