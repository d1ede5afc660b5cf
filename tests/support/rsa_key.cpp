// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "rsa_key.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

namespace support
{
namespace
{

const std::pair<const char *, Number RsaKey::*> fields[] = {
    {OSSL_PKEY_PARAM_RSA_N, &RsaKey::n},          {OSSL_PKEY_PARAM_RSA_E, &RsaKey::e},
    {OSSL_PKEY_PARAM_RSA_D, &RsaKey::d},          {OSSL_PKEY_PARAM_RSA_FACTOR1, &RsaKey::p},
    {OSSL_PKEY_PARAM_RSA_FACTOR2, &RsaKey::q},    {OSSL_PKEY_PARAM_RSA_EXPONENT1, &RsaKey::dp},
    {OSSL_PKEY_PARAM_RSA_EXPONENT2, &RsaKey::dq}, {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, &RsaKey::qinv},
};

template <typename Object, typename Free> std::shared_ptr<Object> own(Object *object, Free free)
{
    require(object != nullptr, "get an object from OpenSSL");
    return {object, free};
}

std::shared_ptr<EVP_PKEY> to_openssl(const RsaKey &key)
{
    const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
    const auto context =
        own(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY *made = nullptr;

    for (const auto &[name, field] : fields)
        OSSL_PARAM_BLD_push_BN(builder.get(), name, (key.*field).get());
    EVP_PKEY_fromdata_init(context.get());
    EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_KEYPAIR,
                      own(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free).get());
    return own(made, EVP_PKEY_free);
}

} // namespace

RsaKey RsaKey::from_primes(const Number &p, const Number &q, const Number &e)
{
    const Number d = inverse(e, (p - 1) * (q - 1) / gcd(p - 1, q - 1));
    RsaKey key{p * q, e, d, p, q, d % (p - 1), d % (q - 1), inverse(q, p), nullptr};

    key.openssl = to_openssl(key);
    return key;
}

RsaKey RsaKey::from_pem(const Bytes &pem, const std::string &passphrase)
{
    const auto text = own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
    RsaKey key;

    key.openssl = own(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr,
                                              const_cast<char *>(passphrase.c_str())),
                      EVP_PKEY_free);
    for (const auto &[name, field] : fields) {
        BIGNUM *value = nullptr;

        EVP_PKEY_get_bn_param(key.openssl.get(), name, &value);
        key.*field = Number::adopt(value);
    }
    return key;
}

Bytes RsaKey::pem() const
{
    const auto text = own(BIO_new(BIO_s_mem()), BIO_free);
    char *data = nullptr;

    require(
        PEM_write_bio_PrivateKey(text.get(), openssl.get(), nullptr, nullptr, 0, nullptr, nullptr),
        "write a key");
    const long length = BIO_get_mem_data(text.get(), &data);
    return {data, data + length};
}

Bytes RsaKey::private_raw(const Bytes &input) const
{
    const auto context = own(EVP_PKEY_CTX_new(openssl.get(), nullptr), EVP_PKEY_CTX_free);
    Bytes output(size());
    size_t length = size();

    require(
        EVP_PKEY_decrypt_init(context.get()) > 0 &&
            EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING) > 0 &&
            EVP_PKEY_decrypt(context.get(), output.data(), &length, input.data(), input.size()) > 0,
        "OpenSSL's private operation");
    return output;
}

Bytes RsaKey::public_raw(const Bytes &input) const
{
    return power(Number::from_bytes(input), e, n).bytes(size());
}

std::vector<Bytes> RsaKey::edge_inputs() const
{
    const Number one = 1;
    const Number top = one << (n.bits() - 1);
    const Number crt_one = q * qinv; // 1 mod p and 0 mod q
    std::vector<Bytes> inputs = {Number(0).bytes(size()), one.bytes(size()), (n - 1).bytes(size())};

    for (const Number &value : {Number(2), n - 2, p, q, n - p, n - q, p - 1, q - 1, crt_one,
                                n - crt_one, top, top - 1, top - (one << 64), (one << 64) - 1}) {
        inputs.push_back(value.bytes(size()));
        inputs.push_back(public_raw(inputs.back()));
    }
    return inputs;
}

RsaKey seeded_key(const KeyShape &shape, uint64_t seed)
{
    Random random(seed << 32 | shape.p_bits << 16 | shape.q_bits);
    const Number p = random_prime(random, shape.p_bits, shape.e);

    return RsaKey::from_primes(p, random_prime(random, shape.q_bits, shape.e), shape.e);
}

RsaKey seeded_key(int bits, uint64_t seed)
{
    return seeded_key({"", (bits + 1) / 2, bits / 2}, seed);
}

std::vector<KeyShape> key_shapes()
{
    const Number widest_e = (Number(1) << 256) - 189; // prime

    return {
        {"rsa1024", 512, 512},
        {"rsa1024_tiny_q", 960, 64},
        {"rsa1536_e35", 768, 768, 35},
        {"rsa1536_short_p", 512, 1024},
        {"rsa2047", 1023, 1024},
        {"rsa2048", 1024, 1024},
        {"rsa2048_e3", 1024, 1024, 3},
        {"rsa2048_wide_e", 1024, 1024, widest_e},
        {"rsa2048_short_q", 1536, 512},
        {"rsa2049", 1025, 1024},
        {"rsa2560_short_p", 512, 2048, 3},
        {"rsa3072", 1536, 1536},
        {"rsa3072_wide_e", 1536, 1536, widest_e},
        {"rsa3073", 1536, 1537, 35},
        {"rsa4096", 2048, 2048},
        {"rsa4096_wide_e", 2048, 2048, widest_e},
    };
}

} // namespace support
