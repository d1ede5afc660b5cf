// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "site.h"

#include <openssl/provider.h>
#include <openssl/store.h>
#include <openssl/ui.h>

#include <stdexcept>

namespace provider_test
{
namespace
{

Operation configured(EVP_PKEY_CTX *made, int (*init)(EVP_PKEY_CTX *), const Options &options)
{
    Operation operation(made);
    if (!made || init(made) <= 0)
        return nullptr;
    for (const std::string &option : options) {
        const size_t colon = option.find(':');
        if (EVP_PKEY_CTX_ctrl_str(made, option.substr(0, colon).c_str(), &option[colon + 1]) <= 0)
            return nullptr;
    }
    return operation;
}

std::string contents(const Bio &bio)
{
    char *data = nullptr;
    const long length = BIO_get_mem_data(bio.get(), &data);
    return {data, static_cast<size_t>(length)};
}

struct Question {
    const char *answer;
    int *times_asked;
};

int answer_question(char *buffer, int capacity, int /*writing*/, void *user)
{
    const auto *question = static_cast<Question *>(user);
    ++*question->times_asked;
    return question->answer ? snprintf(buffer, capacity, "%s", question->answer) : -1;
}

} // namespace

std::string Site::write(const std::string &name, const std::string &content) const
{
    support::write_file(path(name), support::to_bytes(content));
    return path(name);
}

std::string Site::passphrase() const
{
    const std::string line = support::to_text(support::read_file(vault.passphrase_file));
    return line.substr(0, line.find('\n'));
}

Specimen Site::make(const char *type, const Options &options) const
{
    const Operation maker = configured(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr),
                                       EVP_PKEY_keygen_init, options);
    EVP_PKEY *made = nullptr;
    if (!maker || EVP_PKEY_generate(maker.get(), &made) <= 0)
        throw std::runtime_error("cannot generate a key");

    Key key(made);
    std::string sealed = support::to_text(vault.import(support::to_bytes(to_pem(key))));
    return {std::move(key), std::move(sealed)};
}

std::string Site::vault_setting() const
{
    return "backend = process\nvault = " + vault.path + "\n";
}

std::string Site::all_settings() const
{
    return vault_setting() + "passphrase-file = " + vault.passphrase_file + "\n";
}

const Site &site()
{
    static const Site made;
    return made;
}

const Specimen &specimen()
{
    static const Specimen made = site().make("RSA", {"rsa_keygen_bits:2048"});
    return made;
}

const Specimen &other_specimen()
{
    static const Specimen made = site().make("RSA", {"rsa_keygen_bits:2048"});
    return made;
}

Application::Application(const std::string &settings) : libctx_(OSSL_LIB_CTX_new())
{
    const std::string conf = site().write("openssl.cnf", R"(
        openssl_conf = init
        config_diagnostics = 1
        [init]
        providers = providers
        [providers]
        default = default_section
        regrsa = regrsa_section
        [default_section]
        activate = 1
        [regrsa_section]
        activate = 1
        module = )" REGRSA_PROVIDER_MODULE "\n" + settings);
    if (!OSSL_LIB_CTX_load_config(libctx(), conf.c_str()) ||
        !OSSL_PROVIDER_available(libctx(), "regrsa"))
        throw std::runtime_error(error_says("the provider").message());
    ERR_clear_error();
}

Key Application::read_pem(const std::string &text, const char *answer)
{
    const Bio bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
    Question question{answer, &times_asked};
    return Key(PEM_read_bio_PrivateKey_ex(bio.get(), nullptr, answer_question, &question, libctx(),
                                          nullptr));
}

Key Application::read_store(const std::string &text, const char *answer)
{
    const Owned<UI_METHOD, UI_destroy_method> ui(
        UI_UTIL_wrap_read_pem_callback(answer_question, 0));
    Question question{answer, &times_asked};
    const Owned<OSSL_STORE_CTX, OSSL_STORE_close> store(
        OSSL_STORE_open_ex(site().write("stored", text).c_str(), libctx(), nullptr, ui.get(),
                           &question, nullptr, nullptr, nullptr));
    while (store && !OSSL_STORE_eof(store.get())) {
        const Owned<OSSL_STORE_INFO, OSSL_STORE_INFO_free> info(OSSL_STORE_load(store.get()));
        if (info && OSSL_STORE_INFO_get_type(info.get()) == OSSL_STORE_INFO_PKEY)
            return Key(OSSL_STORE_INFO_get1_PKEY(info.get()));
    }
    return nullptr;
}

Operation Application::begin(const Key &key, int (*init)(EVP_PKEY_CTX *),
                             const Options &options) const
{
    return configured(EVP_PKEY_CTX_new_from_pkey(libctx(), key.get(), nullptr), init, options);
}

void WithKey::SetUp()
{
    key = app.read_pem(specimen().sealed);
    ASSERT_TRUE(key) << error_says("why").message();
}

Operation begin_ordinary(const Key &key, int (*init)(EVP_PKEY_CTX *), const Options &options)
{
    return configured(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr), init, options);
}

Output run(decltype(EVP_PKEY_sign) function, const Operation &operation, const Bytes &input)
{
    size_t length = 0;
    if (!operation || function(operation.get(), nullptr, &length, input.data(), input.size()) <= 0)
        return {};
    Bytes output(length);
    if (function(operation.get(), output.data(), &length, input.data(), input.size()) <= 0)
        return {};
    output.resize(length);
    return {true, output};
}

bool verifies(const Operation &operation, const Bytes &signature, const Bytes &digest)
{
    return operation && EVP_PKEY_verify(operation.get(), signature.data(), signature.size(),
                                        digest.data(), digest.size()) == 1;
}

bool signs_for(const Application &app, const Key &key, const Key &ordinary)
{
    const Options options{"digest:sha256"};
    const Bytes digest(32, 0x5a);
    const Output made = run(EVP_PKEY_sign, app.begin(key, EVP_PKEY_sign_init, options), digest);
    return made.ok &&
           verifies(begin_ordinary(ordinary, EVP_PKEY_verify_init, options), made.bytes, digest);
}

std::string to_pem(const Key &key, const char *encrypt_with)
{
    const Bio bio(BIO_new(BIO_s_mem()));
    if (!PEM_write_bio_PrivateKey(bio.get(), key.get(), encrypt_with ? EVP_aes_128_cbc() : nullptr,
                                  nullptr, 0, nullptr, const_cast<char *>(encrypt_with)))
        return "";
    return contents(bio);
}

Bytes public_der(const Key &key)
{
    Bytes der(REGRSA_MAX_ENCODED_SIZE);
    uint8_t *end = der.data();
    der.resize(std::max(0, i2d_PUBKEY(key.get(), &end)));
    return der;
}

std::string provider_of(const Key &key)
{
    return key ? OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key.get())) : "no key";
}

testing::AssertionResult error_says(const std::string &text)
{
    const Bio bio(BIO_new(BIO_s_mem()));
    BIO_puts(bio.get(), "the errors were:\n");
    ERR_print_errors(bio.get());
    const std::string errors = contents(bio);
    return testing::AssertionResult(errors.find(text) != std::string::npos) << errors;
}

} // namespace provider_test
