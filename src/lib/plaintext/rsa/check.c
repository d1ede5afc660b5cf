/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Decides whether a list of integers is an RSA key that regrsa can seal. */
#include "lib/plaintext/keyfile/refusals.h"
#include "numbers.h"

#include "core/rsa/key.h"

#define HINT_WHOLE_KEY "export the key again with all its numbers, from the tool that made it"

static regrsa_status check_sizes(const rr_rsa_numbers *key)
{
    int other_primes = sk_ASN1_TYPE_num(key->other_primes);
    int bits = BN_num_bits(key->n);

    if (other_primes > 0)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_KEYGEN,
                            "it has %d primes; only keys with two are supported", other_primes + 2);
    if (bits < RR_MIN_MODULUS_BITS || bits > RR_MAX_MODULUS_BITS)
        return rr_fail_hint(REGRSA_ERR_LIMIT, RR_HINT_KEYGEN,
                            "its modulus has %d bits; %d to %d are supported", bits,
                            RR_MIN_MODULUS_BITS, RR_MAX_MODULUS_BITS);
    if (BN_num_bytes(key->p) > RR_MAX_PRIME_BYTES || BN_num_bytes(key->q) > RR_MAX_PRIME_BYTES)
        return rr_fail_hint(REGRSA_ERR_LIMIT, RR_HINT_KEYGEN,
                            "one of its primes has more than the %d bits that are supported",
                            8 * RR_MAX_PRIME_BYTES);
    if (BN_num_bytes(key->e) > RR_EXPONENT_BYTES)
        return rr_fail_hint(REGRSA_ERR_LIMIT, RR_HINT_KEYGEN,
                            "its public exponent has %d bits; at most %d are supported",
                            BN_num_bits(key->e), 8 * RR_EXPONENT_BYTES);
    return REGRSA_OK;
}

/* Scratch space. Once a computation has failed, no verdict means anything. */
struct scratch {
    BN_CTX *pool;
    BIGNUM *order, *value;
    bool failed;
};

static bool computed(struct scratch *s, int result)
{
    s->failed |= !result;
    return result;
}

static bool are_inverses(struct scratch *s, const BIGNUM *a, const BIGNUM *b, const BIGNUM *modulus)
{
    return computed(s, BN_mod_mul(s->value, a, b, modulus, s->pool)) && BN_is_one(s->value);
}

/*
 * One Fermat test, which finds a mistake; whoever forges a key can as well publish it. The power is
 * taken mod n, because libcrypto would leave a prime's Montgomery constant in freed memory.
 */
static bool seems_prime(struct scratch *s, const BIGNUM *factor, const BIGNUM *n)
{
    return computed(s,
                    BN_set_word(s->value, 2) &&
                        BN_mod_exp_mont_consttime(s->value, s->value, s->order, n, s->pool, NULL) &&
                        BN_mod(s->value, s->value, factor, s->pool)) &&
           BN_is_one(s->value);
}

static const char *prime_defect(struct scratch *s, const rr_rsa_numbers *key, const BIGNUM *prime,
                                const BIGNUM *exponent)
{
    if (!computed(s, BN_sub(s->order, prime, BN_value_one())) || !BN_is_odd(key->n) ||
        !seems_prime(s, prime, key->n))
        return "a factor of the modulus is not an odd prime";
    if (!are_inverses(s, key->e, key->d, s->order))
        return "the private exponent does not match the public one";
    if (!computed(s, BN_mod(s->value, key->d, s->order, s->pool)) ||
        BN_cmp(s->value, exponent) != 0)
        return "a CRT exponent does not match the private exponent";
    return NULL;
}

static const char *key_defect(struct scratch *s, const rr_rsa_numbers *key)
{
    if (!BN_is_odd(key->e) || BN_is_one(key->e))
        return "the public exponent is even, or is 1";
    if (!computed(s, BN_mul(s->value, key->p, key->q, s->pool)) || BN_cmp(s->value, key->n) != 0)
        return "the product of the primes is not the modulus";
    if (BN_cmp(key->d, key->n) >= 0)
        return "the private exponent is not below the modulus";

    const char *defect = prime_defect(s, key, key->p, key->dp);
    if (!defect)
        defect = prime_defect(s, key, key->q, key->dq);
    if (!defect && (BN_cmp(key->qinv, key->p) >= 0 || !are_inverses(s, key->qinv, key->q, key->p)))
        defect = "the CRT coefficient is not the inverse of q mod p";
    return defect;
}

static regrsa_status check_consistency(const rr_rsa_numbers *key)
{
    struct scratch s = {BN_CTX_secure_new(), BN_secure_new(), BN_secure_new(), false};
    const char *defect = NULL;

    if (computed(&s, s.pool && s.order && s.value)) {
        BN_set_flags(s.order, BN_FLG_CONSTTIME);
        BN_set_flags(s.value, BN_FLG_CONSTTIME);
        defect = key_defect(&s, key);
    }
    BN_clear_free(s.value);
    BN_clear_free(s.order);
    BN_CTX_free(s.pool);

    if (s.failed)
        return rr_fail_libcrypto("check the key");
    if (defect)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE, "the key is inconsistent: %s",
                            defect);
    return REGRSA_OK;
}

static regrsa_status check_presence(const rr_rsa_numbers *key)
{
    if (BN_is_zero(key->p) && BN_is_zero(key->q))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, HINT_WHOLE_KEY,
                            "its primes are missing, and regrsa computes with them");
    if (BN_is_zero(key->d) || BN_is_zero(key->e))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, HINT_WHOLE_KEY, "its %s exponent is missing",
                            BN_is_zero(key->d) ? "private" : "public");
    return REGRSA_OK;
}

regrsa_status rr_numbers_check(rr_rsa_numbers *numbers)
{
    RR_TRY(check_sizes(numbers));
    RR_TRY(check_presence(numbers));
    rr_numbers_complete(numbers);
    return check_consistency(numbers);
}
