// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "token.h"

#include <dlfcn.h>
#include <openssl/x509.h>

#include <filesystem>

namespace pkcs11_test
{
namespace
{

std::string first_line(const std::string &path)
{
    const std::string text = support::to_text(support::read_file(path));
    return text.substr(0, text.find('\n'));
}

Output whole(CK_C_Sign function, CK_SESSION_HANDLE session, Bytes &input)
{
    CK_ULONG length = 0;
    CK_RV result = function(session, input.data(), input.size(), nullptr, &length);
    Bytes output(length);
    if (result == CKR_OK)
        result = function(session, input.data(), input.size(), output.data(), &length);
    output.resize(result == CKR_OK ? length : 0);
    return {result, output};
}

} // namespace

Bytes subject_of(const Bytes &pem)
{
    const Bytes der = support::dearmour(pem);
    const uint8_t *cursor = der.data();
    const std::shared_ptr<X509> parsed(d2i_X509(nullptr, &cursor, static_cast<long>(der.size())),
                                       X509_free);
    size_t size = 0;
    X509_NAME_get0_der(X509_get_subject_name(parsed.get()), &cursor, &size);
    return {cursor, cursor + size};
}

std::vector<CK_ATTRIBUTE> attributes_of(Template &pairs)
{
    std::vector<CK_ATTRIBUTE> attributes;
    for (auto &[type, value] : pairs)
        attributes.push_back({type, value.data(), value.size()});
    return attributes;
}

Template secret_key_template(CK_KEY_TYPE type, const Template &more)
{
    Template made{{CKA_CLASS, bytes_of(CKO_SECRET_KEY)}, {CKA_KEY_TYPE, bytes_of(type)}};
    made.insert(made.end(), more.begin(), more.end());
    return made;
}

Template public_key_template(const support::RsaKey &key, const Template &more)
{
    Template made{{CKA_CLASS, bytes_of(CKO_PUBLIC_KEY)},
                  {CKA_KEY_TYPE, bytes_of(CKK_RSA)},
                  {CKA_MODULUS, key.n.bytes()},
                  {CKA_PUBLIC_EXPONENT, key.e.bytes()}};
    made.insert(made.end(), more.begin(), more.end());
    return made;
}

Specimens::Specimens()
    : pin(first_line(vault.passphrase_file)), web(support::seeded_key(2048)),
      bare(support::seeded_key({"odd", 513, 512}))
{
    const auto path = [&](const char *name) { return vault.directory.path(name); };
    support::write_file(path("web.pem"), web.pem());
    const std::string script = "cd '" + path("") + R"(' && exec 2>log &&
        openssl req -x509 -newkey ed25519 -noenc -keyout ca.pem -subj /CN=issuer -out ca.crt &&
        openssl req -x509 -key web.pem -subj /CN=web -CA ca.crt -CAkey ca.pem -out web.crt &&
        openssl genpkey -algorithm RSA-PSS -pkeyopt rsa_keygen_bits:1024 -out pss.pem \
            -pkeyopt rsa_pss_keygen_md:SHA384 -pkeyopt rsa_pss_keygen_mgf1_md:SHA384 \
            -pkeyopt rsa_pss_keygen_saltlen:40)";
    support::require(system(script.c_str()) == 0, "making the certificates");
    leaf = support::read_file(path("web.crt"));
    issuer = support::read_file(path("ca.crt"));
    support::write_file(path("web.key"), vault.seal(web));
    support::write_file(path("bare.key"), vault.seal(bare));
    support::write_file(path("pss.key"), vault.import(support::read_file(path("pss.pem"))));
}

const Specimens &specimens()
{
    static const Specimens made;
    return made;
}

void Token::SetUp()
{
    const Specimens &made = specimens();
    for (const char *name : {"web.key", "bare.key", "pss.key"})
        std::filesystem::copy(made.vault.directory.path(name), keys.path(name));
    support::write_file(keys.path("web.crt"), support::to_bytes(support::to_text(made.leaf) +
                                                                support::to_text(made.issuer)));
    setenv("REGRSA_CONF", "/dev/null", 1);
    setenv("REGRSA_KEYS", keys.path().c_str(), 1);
    setenv("REGRSA_BACKEND", "process", 1);
    setenv("REGRSA_VAULT", made.vault.path.c_str(), 1);
    setenv("REGRSA_PASSPHRASE_FILE", made.vault.passphrase_file.c_str(), 1);
    load();
}

void Token::load()
{
    library = dlopen(REGRSA_PKCS11_MODULE, RTLD_NOW);
    ASSERT_TRUE(library) << dlerror();
    ASSERT_EQ(reinterpret_cast<CK_C_GetFunctionList>(dlsym(library, "C_GetFunctionList"))(&p11),
              CKR_OK);
    restart();
}

void Token::TearDown()
{
    EXPECT_EQ(p11->C_Finalize(nullptr), CKR_OK);
    dlclose(library);
}

void Token::restart()
{
    p11->C_Finalize(nullptr);
    ASSERT_EQ(p11->C_Initialize(nullptr), CKR_OK);
    session = open_session();
}

void Token::require_pin()
{
    unsetenv("REGRSA_PASSPHRASE_FILE");
    restart();
}

CK_RV Token::log_in(std::string pin) const
{
    return p11->C_Login(session, CKU_USER, reinterpret_cast<CK_UTF8CHAR *>(pin.data()), pin.size());
}

CK_SESSION_HANDLE Token::open_session() const
{
    CK_SESSION_HANDLE opened = 0;
    EXPECT_EQ(p11->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, &opened), CKR_OK);
    return opened;
}

Handles Token::find(Template wanted) const
{
    std::vector<CK_ATTRIBUTE> attributes = attributes_of(wanted);
    EXPECT_EQ(p11->C_FindObjectsInit(session, attributes.data(), attributes.size()), CKR_OK);

    Handles found;
    CK_OBJECT_HANDLE some[2];
    for (CK_ULONG count = 0; p11->C_FindObjects(session, some, 2, &count) == CKR_OK && count > 0;)
        found.insert(found.end(), some, some + count);
    EXPECT_EQ(p11->C_FindObjectsFinal(session), CKR_OK);
    return found;
}

CK_OBJECT_HANDLE Token::find(CK_OBJECT_CLASS kind, const std::string &label) const
{
    const Handles found =
        find({{CKA_CLASS, bytes_of(kind)}, {CKA_LABEL, support::to_bytes(label)}});
    return found.size() == 1 ? found[0] : CK_INVALID_HANDLE;
}

Output Token::attribute(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const
{
    CK_ATTRIBUTE request{type, nullptr, 0};
    if (const CK_RV result = p11->C_GetAttributeValue(session, object, &request, 1))
        return {result};
    Bytes value(request.ulValueLen);
    request.pValue = value.data();
    return {p11->C_GetAttributeValue(session, object, &request, 1), value};
}

Output Token::sign(CK_MECHANISM mechanism, Bytes input, const std::string &label) const
{
    const CK_RV begun = p11->C_SignInit(session, &mechanism, find(CKO_PRIVATE_KEY, label));
    return begun == CKR_OK ? whole(p11->C_Sign, session, input) : Output{begun};
}

Output Token::decrypt(CK_MECHANISM mechanism, Bytes input, const std::string &label) const
{
    const CK_RV begun = p11->C_DecryptInit(session, &mechanism, find(CKO_PRIVATE_KEY, label));
    return begun == CKR_OK ? whole(p11->C_Decrypt, session, input) : Output{begun};
}

Output Token::encrypt(CK_MECHANISM mechanism, Bytes input, CK_OBJECT_HANDLE key) const
{
    const CK_RV begun = p11->C_EncryptInit(session, &mechanism, key);
    return begun == CKR_OK ? whole(p11->C_Encrypt, session, input) : Output{begun};
}

CK_RV Token::verify(CK_MECHANISM mechanism, Bytes input, Bytes signature,
                    CK_OBJECT_HANDLE key) const
{
    const CK_RV begun = p11->C_VerifyInit(session, &mechanism, key);
    return begun == CKR_OK ? p11->C_Verify(session, input.data(), input.size(), signature.data(),
                                           signature.size())
                           : begun;
}

bool Token::signs(CK_SESSION_HANDLE in, CK_OBJECT_HANDLE key) const
{
    CK_MECHANISM raw{CKM_RSA_X_509, nullptr, 0};
    Bytes input(256, 7);
    return p11->C_SignInit(in, &raw, key) == CKR_OK &&
           whole(p11->C_Sign, in, input).bytes == specimens().web.private_raw(input);
}

} // namespace pkcs11_test
