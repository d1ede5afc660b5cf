// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "calls.h"

#include <openssl/core_names.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace support;

std::ostream &operator<<(std::ostream &out, const Result &result)
{
    return out << regrsa_status_message(result.status) << ' ' << to_hex(result.bytes);
}

Result result_of(const Call &call, size_t capacity)
{
    const Bytes untouched(capacity + 1, 0xa5);
    Bytes out = untouched;
    size_t size = capacity;
    const regrsa_status status = call(out.data(), capacity, &size);

    require(out.back() == untouched.back() && size <= capacity, "stay within the capacity");
    if (status != REGRSA_OK) {
        require(out == untouched && size == capacity, "leave the outputs alone on failure");
        return status;
    }
    out.resize(size);
    return out;
}

bool detail_has(const std::string &words)
{
    return std::string(regrsa_error_detail()).find(words) != std::string::npos;
}

Result raw(const Key &key, const Bytes &input)
{
    return result_of(
        [&](uint8_t *out, size_t capacity, size_t *) {
            return regrsa_private_raw(key.get(), out, capacity, input.data(), input.size());
        },
        regrsa_key_size(key.get()));
}

Result sign_pkcs1(const Key &key, const Bytes &digest, regrsa_hash hash)
{
    return result_of(
        [&](uint8_t *out, size_t capacity, size_t *) {
            return regrsa_sign_pkcs1(key.get(), out, capacity, digest.data(), digest.size(), hash);
        },
        regrsa_key_size(key.get()));
}

Result sign_pss(const Key &key, const Bytes &digest, regrsa_hash hash, regrsa_hash mgf1, int salt)
{
    return result_of(
        [&](uint8_t *out, size_t capacity, size_t *) {
            return regrsa_sign_pss(key.get(), out, capacity, digest.data(), digest.size(), hash,
                                   mgf1, salt);
        },
        regrsa_key_size(key.get()));
}

Result decrypt_oaep(const Key &key, const Bytes &input, regrsa_hash hash, regrsa_hash mgf1,
                    const Bytes &label)
{
    return result_of([&](uint8_t *out, size_t capacity, size_t *size) {
        return regrsa_decrypt_oaep(key.get(), out, capacity, size, input.data(), input.size(), hash,
                                   mgf1, label.data(), label.size());
    });
}

Result decrypt_pkcs1(const Key &key, const Bytes &input, unsigned int flags)
{
    return result_of([&](uint8_t *out, size_t capacity, size_t *size) {
        return regrsa_decrypt_pkcs1(key.get(), out, capacity, size, input.data(), input.size(),
                                    flags);
    });
}

Result export_key(const Config &config, const Bytes &sealed, unsigned int flags)
{
    return result_of([&](uint8_t *out, size_t capacity, size_t *size) {
        return regrsa_export(config.get(), out, capacity, size, sealed.data(), sealed.size(),
                             flags);
    });
}

regrsa_status try_open(const Config &config)
{
    regrsa_vault *vault = nullptr;
    const regrsa_status status = regrsa_vault_open(&vault, config.get());

    require((status == REGRSA_OK) == (vault != nullptr), "give a vault only on success");
    regrsa_vault_close(vault);
    return status;
}

regrsa_status try_load(const Vault &vault, const Bytes &sealed)
{
    regrsa_key *key = nullptr;
    const regrsa_status status = regrsa_key_load(vault.get(), &key, sealed.data(), sealed.size());

    require((status == REGRSA_OK) == (key != nullptr), "give a key only on success");
    regrsa_key_free(key);
    return status;
}

regrsa_hash hash_named(const std::string &name)
{
    regrsa_hash hash{};

    check(regrsa_hash_from_name(&hash, name.c_str()));
    return hash;
}

std::vector<regrsa_hash> plain_hashes()
{
    std::vector<regrsa_hash> hashes;

    for (int hash = REGRSA_HASH_SHA1; hash <= REGRSA_HASH_SHA3_512; hash++)
        hashes.push_back(static_cast<regrsa_hash>(hash));
    return hashes;
}

Bytes digest_of(const Bytes &message, regrsa_hash hash)
{
    Bytes digest(EVP_MAX_MD_SIZE);
    size_t size = 0;

    require(EVP_Q_digest(nullptr, regrsa_hash_name(hash), nullptr, message.data(), message.size(),
                         digest.data(), &size),
            "hash");
    digest.resize(size);
    return digest;
}

namespace
{

using Context = std::shared_ptr<EVP_PKEY_CTX>;

Context start(const RsaKey &key, int (*init)(EVP_PKEY_CTX *), const Options &options)
{
    Context context(EVP_PKEY_CTX_new(key.openssl.get(), nullptr), EVP_PKEY_CTX_free);

    require(init(context.get()) > 0, "start OpenSSL's operation");
    for (const auto &[name, value] : options)
        require(EVP_PKEY_CTX_ctrl_str(context.get(), name.c_str(), value.c_str()) > 0, name);
    return context;
}

Bytes finish(const Context &context, decltype(EVP_PKEY_sign) *operation, const Bytes &input)
{
    Bytes output(REGRSA_MAX_KEY_SIZE);
    size_t size = output.size();
    const uint8_t *data = input.empty() ? output.data() : input.data();

    require(operation(context.get(), output.data(), &size, data, input.size()) > 0,
            "finish OpenSSL's operation");
    output.resize(size);
    return output;
}

} // namespace

Bytes openssl_sign(const RsaKey &key, const Bytes &input, const Options &options)
{
    return finish(start(key, EVP_PKEY_sign_init, options), EVP_PKEY_sign, input);
}

Bytes openssl_encrypt(const RsaKey &key, const Bytes &input, const Options &options)
{
    return finish(start(key, EVP_PKEY_encrypt_init, options), EVP_PKEY_encrypt, input);
}

bool openssl_verifies_pss(const RsaKey &key, const Bytes &digest, const Result &signature,
                          regrsa_hash hash, regrsa_hash mgf1, size_t salt)
{
    const Context context = start(key, EVP_PKEY_verify_init,
                                  {{"rsa_padding_mode", "pss"},
                                   {"digest", regrsa_hash_name(hash)},
                                   {"rsa_mgf1_md", regrsa_hash_name(mgf1)},
                                   {"rsa_pss_saltlen", std::to_string(salt)}});

    return signature.status == REGRSA_OK &&
           EVP_PKEY_verify(context.get(), signature.bytes.data(), signature.bytes.size(),
                           digest.data(), digest.size()) == 1;
}

RsaKey as_pss_key(RsaKey key, const char *hash, const char *mgf1, int min_salt)
{
    const Context context(EVP_PKEY_CTX_new_from_name(nullptr, "RSA-PSS", nullptr),
                          EVP_PKEY_CTX_free);
    const OSSL_PARAM restrictions[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_RSA_DIGEST, const_cast<char *>(hash), 0),
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, const_cast<char *>(mgf1),
                                         0),
        OSSL_PARAM_construct_int(OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &min_salt),
        OSSL_PARAM_construct_end()};
    OSSL_PARAM *integers = nullptr;
    EVP_PKEY *made = nullptr;

    EVP_PKEY_todata(key.openssl.get(), EVP_PKEY_KEYPAIR, &integers);
    OSSL_PARAM *all = OSSL_PARAM_merge(integers, hash ? restrictions : nullptr);
    EVP_PKEY_fromdata_init(context.get());
    EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_KEYPAIR, all);
    OSSL_PARAM_free(all);
    OSSL_PARAM_free(integers);
    require(made != nullptr, "make an RSA-PSS key");
    key.openssl.reset(made, EVP_PKEY_free);
    return key;
}

int in_child(const std::function<bool()> &body)
{
    const pid_t child = fork();
    int status = -1;

    if (child == 0)
        _exit([&]() noexcept { return body() ? 0 : 1; }());
    require(child > 0 && waitpid(child, &status, 0) == child, "run a child");
    return status;
}
