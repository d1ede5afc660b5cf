// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The scheme that a mechanism stands for with its parameters, and the lengths that it allows. */
#include "rsa.h"

/* From PKCS#11 3.0, which p11-kit's header has only in later versions. */
#ifndef CKM_SHA3_256
#define CKM_SHA3_224 0x2b5UL
#define CKM_SHA3_256 0x2b0UL
#define CKM_SHA3_384 0x2c0UL
#define CKM_SHA3_512 0x2d0UL
#endif
#ifndef CKG_MGF1_SHA3_224
#define CKG_MGF1_SHA3_224 6UL
#define CKG_MGF1_SHA3_256 7UL
#define CKG_MGF1_SHA3_384 8UL
#define CKG_MGF1_SHA3_512 9UL
#endif

enum { PKCS1_OVERHEAD = 11 };

/* How the parameters of PSS and OAEP name a hash. */
static const struct {
    CK_MECHANISM_TYPE type;
    CK_RSA_PKCS_MGF_TYPE mgf; /* 0 if the standard has none */
    regrsa_hash hash;
} hashes[] = {
    {CKM_SHA_1, CKG_MGF1_SHA1, REGRSA_HASH_SHA1},
    {CKM_SHA224, CKG_MGF1_SHA224, REGRSA_HASH_SHA224},
    {CKM_SHA256, CKG_MGF1_SHA256, REGRSA_HASH_SHA256},
    {CKM_SHA384, CKG_MGF1_SHA384, REGRSA_HASH_SHA384},
    {CKM_SHA512, CKG_MGF1_SHA512, REGRSA_HASH_SHA512},
    {CKM_SHA512_224, 0, REGRSA_HASH_SHA512_224},
    {CKM_SHA512_256, 0, REGRSA_HASH_SHA512_256},
    {CKM_SHA3_224, CKG_MGF1_SHA3_224, REGRSA_HASH_SHA3_224},
    {CKM_SHA3_256, CKG_MGF1_SHA3_256, REGRSA_HASH_SHA3_256},
    {CKM_SHA3_384, CKG_MGF1_SHA3_384, REGRSA_HASH_SHA3_384},
    {CKM_SHA3_512, CKG_MGF1_SHA3_512, REGRSA_HASH_SHA3_512},
};

static bool read_hashes(regrsa_scheme *scheme, CK_MECHANISM_TYPE type, CK_RSA_PKCS_MGF_TYPE mgf)
{
    scheme->hash = 0;
    for (size_t i = 0; i < RR_COUNT(hashes); i++) {
        if (hashes[i].type == type)
            scheme->hash = hashes[i].hash;
        if (mgf && hashes[i].mgf == mgf)
            scheme->mgf1_hash = hashes[i].hash;
    }
    return scheme->hash && scheme->mgf1_hash;
}

static bool read_pss(struct rr_operation *operation, const CK_MECHANISM *request,
                     const regrsa_public_key *sealed)
{
    const CK_RSA_PKCS_PSS_PARAMS *pss = request->pParameter;
    regrsa_scheme *scheme = &operation->scheme;
    const regrsa_hash own_hash = scheme->hash;
    const size_t encoded_bytes = (operation->key_bits - 1 + 7) / 8;

    if (!pss || request->ulParameterLen != sizeof(*pss) ||
        !read_hashes(scheme, pss->hashAlg, pss->mgf) || (own_hash && scheme->hash != own_hash) ||
        pss->sLen > encoded_bytes - regrsa_hash_size(scheme->hash) - 2)
        return false;
    scheme->salt_len = (int)pss->sLen;
    operation->min_input_len = operation->max_input_len = regrsa_hash_size(scheme->hash);

    regrsa_hash hash = scheme->hash;
    regrsa_hash mgf1_hash = scheme->mgf1_hash;
    size_t min_salt_len = 0;
    if (sealed)
        regrsa_public_key_usage(sealed, &hash, &mgf1_hash, &min_salt_len);
    return hash == scheme->hash && mgf1_hash == scheme->mgf1_hash && pss->sLen >= min_salt_len;
}

/* The standard has one source, but clients give 0 when there is no label. */
static bool read_oaep(struct rr_operation *operation, const CK_MECHANISM *request)
{
    const CK_RSA_PKCS_OAEP_PARAMS *oaep = request->pParameter;
    regrsa_scheme *scheme = &operation->scheme;

    if (!oaep || request->ulParameterLen != sizeof(*oaep) ||
        !read_hashes(scheme, oaep->hashAlg, oaep->mgf))
        return false;

    const size_t overhead = 2 * regrsa_hash_size(scheme->hash) + 2;
    if (overhead > operation->output_len)
        return false;
    operation->max_input_len -= overhead;
    if (oaep->ulSourceDataLen == 0)
        return oaep->source == CKZ_DATA_SPECIFIED || oaep->source == 0;
    scheme->label = oaep->pSourceData;
    scheme->label_len = oaep->ulSourceDataLen;
    return oaep->source == CKZ_DATA_SPECIFIED && scheme->label;
}

CK_RV rr_rsa_begin(struct rr_operation *operation, const CK_MECHANISM *request,
                   const regrsa_public_key *sealed)
{
    const regrsa_padding padding = operation->mechanism->padding;

    operation->scheme = (regrsa_scheme){.padding = padding, .hash = operation->mechanism->hash};
    operation->max_input_len = operation->output_len = (operation->key_bits + 7) / 8;
    if ((padding == REGRSA_PADDING_PSS && !read_pss(operation, request, sealed)) ||
        (padding == REGRSA_PADDING_OAEP && !read_oaep(operation, request)))
        return CKR_MECHANISM_PARAM_INVALID;
    if (padding == REGRSA_PADDING_PKCS1)
        operation->max_input_len -= PKCS1_OVERHEAD;
    if (operation->use == CKF_DECRYPT)
        operation->min_input_len = operation->max_input_len = operation->output_len;
    return CKR_OK;
}
