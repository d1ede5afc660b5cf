// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "reference.h"

#include <algorithm>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

namespace curves
{
namespace
{

using support::require;

template <typename T, auto release>
using Owner = std::unique_ptr<T, std::integral_constant<decltype(release), release>>;
using Cipher = Owner<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;
using Key = Owner<EVP_PKEY, EVP_PKEY_free>;

// As in asm/ec/layout.inc.
constexpr uint8_t counter_new_secret = 0xf0;
constexpr uint8_t counter_nonce_key = 0xf8;

Number from_hex(const char *hex)
{
    return Number::from_bytes(support::from_hex(hex));
}

Owner<EC_GROUP, EC_GROUP_free> group_of(rr_key_type_id type)
{
    return Owner<EC_GROUP, EC_GROUP_free>(
        EC_GROUP_new_by_curve_name(type == RR_KEY_P256 ? NID_X9_62_prime256v1 : NID_secp384r1));
}

Curve curve_of(const rr_engine &engine)
{
    if (engine.key_type == RR_KEY_ED25519)
        return {RR_KEY_ED25519, 32, (Number(1) << 255) - 19,
                (Number(1) << 252) + from_hex("14def9dea2f79cd65812631a5cf5d3ed"), engine};
    const auto group = group_of(engine.key_type);

    return {engine.key_type, static_cast<size_t>(EC_GROUP_get_degree(group.get()) / 8),
            Number::adopt(BN_dup(EC_GROUP_get0_field(group.get()))),
            Number::adopt(BN_dup(EC_GROUP_get0_order(group.get()))), engine};
}

// RFC 8032's projective addition, since OpenSSL does not offer this curve's.
Point times_edwards_base(const Number &k, const Number &p)
{
    using Projective = std::array<Number, 3>;
    const Number d = (p - 121665) * inverse(121666, p) % p;
    const auto add = [&](const Projective &one, const Projective &other) {
        const Number a = one[2] * other[2] % p, b = a * a % p;
        const Number xx = one[0] * other[0] % p, yy = one[1] * other[1] % p;
        const Number e = d * xx * yy % p, f = b - e, g = b + e;

        return Projective{a * f * (one[0] * other[1] + one[1] * other[0]) % p,
                          a * g * (yy + xx) % p, f * g % p};
    };
    const Projective base = {
        from_hex("216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a"),
        inverse(5, p) * 4 % p, 1};
    Projective sum = {0, 1, 1};

    for (int i = k.bits(); i-- > 0;) {
        sum = add(sum, sum);
        if (BN_is_bit_set(k.get(), i))
            sum = add(sum, base);
    }
    return {sum[0] * inverse(sum[2], p) % p, sum[1] * inverse(sum[2], p) % p};
}

Bytes encrypt(const EVP_CIPHER *mode, const Bytes &key, const Bytes &iv, Bytes text)
{
    const Cipher cipher(EVP_CIPHER_CTX_new());
    int size = 0;

    require(EVP_EncryptInit(cipher.get(), mode, key.data(), iv.data()) &&
                EVP_EncryptUpdate(cipher.get(), text.data(), &size, text.data(),
                                  static_cast<int>(text.size())),
            "encrypt");
    return text;
}

Bytes file_key(const MasterKey &master, const rr_key &header)
{
    Bytes key;

    for (const rr_purpose half : {RR_PURPOSE_FILE_KEY_LOW, RR_PURPOSE_FILE_KEY_HIGH})
        std::ranges::copy(checker::derive_block(master.data(), half, header.salt),
                          std::back_inserter(key));
    return key;
}

Bytes file_keystream(const MasterKey &master, const rr_key &header, uint8_t counter, size_t size)
{
    Bytes iv(RR_BLOCK_BYTES);

    iv.back() = counter;
    return encrypt(EVP_aes_256_ctr(), file_key(master, header), iv, Bytes(size));
}

Number z_of(const Curve &curve, Bytes digest)
{
    digest.resize(std::min(digest.size(), curve.bytes));
    return Number::from_bytes(digest);
}

Key ed25519_key(const Bytes &seed)
{
    return Key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()));
}

} // namespace

const Curve &curve_named(const std::string &name)
{
    static const std::vector<Curve> all = [] {
        std::vector<Curve> curves;

        for (const rr_engine *engine : {rr_p256_engines, rr_p384_engines, rr_ed25519_engines}) {
            for (; engine->name; engine++)
                curves.push_back(curve_of(*engine));
        }
        return curves;
    }();
    const auto found = std::ranges::find(all, name, &Curve::name);

    require(found != all.end(), "find the curve " + name);
    return *found;
}

Point Curve::times_base(const Number &k) const
{
    if (is_edwards())
        return times_edwards_base(k, prime);
    const auto group = group_of(type);
    const Owner<EC_POINT, EC_POINT_free> point(EC_POINT_new(group.get()));
    BIGNUM *x = BN_new(), *y = BN_new();
    Point result = {Number::adopt(x), Number::adopt(y)};

    require(EC_POINT_mul(group.get(), point.get(), k.get(), nullptr, nullptr, nullptr) &&
                EC_POINT_get_affine_coordinates(group.get(), point.get(), x, y, nullptr),
            "multiply the base point");
    return result;
}

Bytes little_endian(const Number &value, size_t size)
{
    const Bytes bytes = value.bytes(size);

    return {bytes.rbegin(), bytes.rend()};
}

Number from_little_endian(std::span<const uint8_t> bytes)
{
    return Number::from_bytes({bytes.rbegin(), bytes.rend()});
}

Bytes joined(Bytes first, const Bytes &second)
{
    std::ranges::copy(second, std::back_inserter(first));
    return first;
}

Bytes sha512(const Bytes &message)
{
    Bytes digest(SHA512_DIGEST_LENGTH);

    SHA512(message.data(), message.size(), digest.data());
    return digest;
}

Bytes public_half(const Curve &curve, const Bytes &private_key)
{
    if (!curve.is_edwards()) {
        const Point point = curve.times_base(Number::from_bytes(private_key));

        return joined(little_endian(point.x, curve.bytes), little_endian(point.y, curve.bytes));
    }
    Bytes encoded(curve.bytes);
    size_t size = encoded.size();

    require(EVP_PKEY_get_raw_public_key(ed25519_key(private_key).get(), encoded.data(), &size),
            "compute a public key");
    return encoded;
}

Bytes secret_half(const Curve &curve, const Bytes &private_key)
{
    return curve.is_edwards() ? joined(sha512(private_key), private_key)
                              : Bytes(private_key.rbegin(), private_key.rend());
}

Bytes seal(const Curve &curve, const MasterKey &master, const rr_key &header,
           const Bytes &private_key)
{
    const auto *start = reinterpret_cast<const uint8_t *>(&header);
    const Bytes associated =
        joined({start, start + sizeof(header)}, public_half(curve, private_key));
    Bytes secrets = secret_half(curve, private_key), tag(RR_TAG_BYTES);
    const Cipher cipher(EVP_CIPHER_CTX_new());
    const uint8_t zero_iv[12] = {};
    int size = 0;

    require(EVP_EncryptInit(cipher.get(), EVP_aes_256_gcm(), file_key(master, header).data(),
                            zero_iv) &&
                EVP_EncryptUpdate(cipher.get(), nullptr, &size, associated.data(),
                                  static_cast<int>(associated.size())) &&
                EVP_EncryptUpdate(cipher.get(), secrets.data(), &size, secrets.data(),
                                  static_cast<int>(secrets.size())) &&
                EVP_EncryptFinal(cipher.get(), tag.data(), &size) &&
                EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, RR_TAG_BYTES, tag.data()),
            "seal a key");
    return joined(joined(associated, secrets), tag);
}

Bytes generated_private_key(const Curve &curve, const MasterKey &master, const rr_key &header)
{
    if (curve.is_edwards())
        return file_keystream(master, header, counter_new_secret, curve.bytes);
    return (from_little_endian(file_keystream(master, header, counter_new_secret, 64)) %
            curve.order)
        .bytes(curve.bytes);
}

Number ecdsa_nonce(const Curve &curve, const MasterKey &master, const rr_key &header,
                   const Seed &seed, const Bytes &digest)
{
    const Bytes key = file_keystream(master, header, counter_nonce_key, 32);
    Bytes message =
        joined({seed.begin(), seed.end()}, little_endian(z_of(curve, digest), curve.bytes));
    Bytes macs;

    for (uint8_t number = 0; number < 4; number++) {
        message[RR_PARAMETER_BYTES] = number;
        const Bytes chain = encrypt(EVP_aes_256_cbc(), key, Bytes(RR_BLOCK_BYTES), message);

        macs = joined(macs, {chain.end() - RR_BLOCK_BYTES, chain.end()});
    }
    return from_little_endian(macs) % curve.order;
}

Bytes ecdsa_signature(const Curve &curve, const Bytes &private_key, const Bytes &digest,
                      const Number &k)
{
    const Number r = curve.times_base(k).x % curve.order;
    const Number s = (z_of(curve, digest) + r * Number::from_bytes(private_key)) *
                     inverse(k, curve.order) % curve.order;

    return joined(r.bytes(curve.bytes), s.bytes(curve.bytes));
}

bool openssl_verifies_ecdsa(const Curve &curve, const Bytes &private_key, const Bytes &digest,
                            const Bytes &signature)
{
    const Point point = curve.times_base(Number::from_bytes(private_key));
    Bytes encoded = joined(joined({4}, point.x.bytes(curve.bytes)), point.y.bytes(curve.bytes));
    std::string group = curve.type == RR_KEY_P256 ? "P-256" : "P-384";
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group.data(), 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, encoded.data(), encoded.size()),
        OSSL_PARAM_construct_end()};
    using Context = Owner<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;
    const Context import(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
    EVP_PKEY *imported = nullptr;

    require(EVP_PKEY_fromdata_init(import.get()) > 0 &&
                EVP_PKEY_fromdata(import.get(), &imported, EVP_PKEY_PUBLIC_KEY, parameters) > 0,
            "import a public key");
    const Key key(imported);
    const Context verifier(EVP_PKEY_CTX_new(key.get(), nullptr));
    const Owner<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
    const int half = static_cast<int>(curve.bytes);
    Bytes der(2 * curve.bytes + 16);
    uint8_t *end = der.data();

    ECDSA_SIG_set0(pair.get(), BN_bin2bn(signature.data(), half, nullptr),
                   BN_bin2bn(signature.data() + half, half, nullptr));
    der.resize(i2d_ECDSA_SIG(pair.get(), &end));
    return EVP_PKEY_verify_init(verifier.get()) > 0 &&
           EVP_PKEY_verify(verifier.get(), der.data(), der.size(), digest.data(), digest.size()) ==
               1;
}

Bytes openssl_ed25519_signature(const Bytes &private_key, const Bytes &message)
{
    const Owner<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
    const uint8_t nothing = 0;
    Bytes signature(64);
    size_t size = signature.size();

    require(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr,
                               ed25519_key(private_key).get()) &&
                EVP_DigestSign(context.get(), signature.data(), &size,
                               message.empty() ? &nothing : message.data(), message.size()),
            "sign with Ed25519");
    return signature;
}

} // namespace curves
