// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault.h"

extern "C" {
#include "lib/plaintext/master_key.h"
}

#include <openssl/pem.h>

namespace support
{

void check(regrsa_status status)
{
    if (status != REGRSA_OK)
        require(false, regrsa_error_detail());
}

bool through_device()
{
    return environment("REGRSA_BACKEND") == "kernel" || environment("REGRSA_BACKEND") == "agent";
}

Config new_config(const std::string &vault_path, const std::string &passphrase_file)
{
    regrsa_config *made = nullptr;

    check(regrsa_config_new(&made));
    Config config(made, regrsa_config_free);
    // Only root may open the files that an undumpable process has in /proc.
    check(regrsa_config_set(made, REGRSA_SETTING_CORE_DUMPS, "allow"));
    check(regrsa_config_set(made, REGRSA_SETTING_VAULT, vault_path.c_str()));
    check(regrsa_config_set(made, REGRSA_SETTING_PASSPHRASE_FILE, passphrase_file.c_str()));
    if (!through_device())
        check(regrsa_config_set(made, REGRSA_SETTING_BACKEND, "process"));
    return config;
}

Vault open_vault(const Config &config)
{
    regrsa_vault *vault = nullptr;

    check(regrsa_vault_open(&vault, config.get()));
    return {vault, regrsa_vault_close};
}

Key load_key(const Vault &vault, const Bytes &sealed)
{
    regrsa_key *key = nullptr;

    check(regrsa_key_load(vault.get(), &key, sealed.data(), sealed.size()));
    return {key, regrsa_key_free};
}

std::string engine_obstacle(const std::string &engine)
{
    regrsa_info info{};

    if (regrsa_engine_check(engine.c_str()) != REGRSA_OK)
        return regrsa_error_detail();
    if (!through_device())
        return "";
    check(regrsa_backend_info(nullptr, &info, sizeof(info)));
    return engine == info.engine ? "" : std::string("the backend runs ") + info.engine;
}

TestVault::TestVault(const std::string &engine)
    : path(through_device() ? environment("REGRSA_VAULT") : directory.path("vault")),
      passphrase_file(through_device() ? environment("REGRSA_PASSPHRASE_FILE")
                                       : directory.path("passphrase")),
      config(new_config(path, passphrase_file))
{
    check(regrsa_config_set(config.get(), REGRSA_SETTING_ENGINE, engine.c_str()));
    if (!through_device()) {
        write_file(passphrase_file, to_bytes("a test's passphrase\n"));
        check(regrsa_vault_create(config.get(), 1));
    }
    opened = open_vault(config);
}

Bytes TestVault::import(const Bytes &key_file) const
{
    Bytes sealed(REGRSA_MAX_ENCODED_SIZE);
    size_t size = 0;

    check(regrsa_import(config.get(), sealed.data(), sealed.size(), &size, key_file.data(),
                        key_file.size()));
    sealed.resize(size);
    return sealed;
}

Bytes TestVault::master_key() const
{
    rr_master_source source{};
    const auto copy = [](void *key, const rr_master *master) {
        memcpy(key, master->key, RR_MASTER_KEY_BYTES);
        return REGRSA_OK;
    };
    Bytes key(RR_MASTER_KEY_BYTES);

    source.config = config.get();
    check(rr_with_master_key(&source, copy, key.data()));
    return key;
}

Bytes TestVault::check_value() const
{
    RR_AUTO_VAULT_FILE file = nullptr;

    check(rr_vault_file_read(&file, config.get()));
    return {std::begin(file->check_value), std::end(file->check_value)};
}

Bytes dearmour(const Bytes &pem)
{
    const std::shared_ptr<BIO> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                    BIO_free);
    char *label = nullptr;
    char *headers = nullptr;
    uint8_t *data = nullptr;
    long size = 0;

    require(PEM_read_bio(text.get(), &label, &headers, &data, &size), "read PEM");
    Bytes content(data, data + size);
    OPENSSL_free(label);
    OPENSSL_free(headers);
    OPENSSL_free(data);
    return content;
}

Bytes armour(const Bytes &content, const std::string &label)
{
    const std::shared_ptr<BIO> text(BIO_new(BIO_s_mem()), BIO_free);
    char *data = nullptr;

    PEM_write_bio(text.get(), label.c_str(), "", content.data(), static_cast<long>(content.size()));
    const long size = BIO_get_mem_data(text.get(), &data);
    return {data, data + size};
}

Bytes private_raw(const Key &key, const Bytes &input)
{
    Bytes output(regrsa_key_size(key.get()));

    check(regrsa_private_raw(key.get(), output.data(), output.size(), input.data(), input.size()));
    return output;
}

} // namespace support
