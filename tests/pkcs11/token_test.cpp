// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the token says of itself, its login, and the objects that files give.
#include "token.h"

#include <openssl/asn1.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>

namespace pkcs11_test
{
namespace
{

using support::to_bytes;
using support::to_text;

TEST_F(Token, TheFunctionListHasNoGapAndTheRestRefuse)
{
    for (auto *entry = reinterpret_cast<void **>(&p11->C_Initialize);
         entry < reinterpret_cast<void **>(p11 + 1); entry++)
        EXPECT_TRUE(*entry);
    EXPECT_EQ(p11->C_SetPIN(session, nullptr, 0, nullptr, 0), CKR_TOKEN_WRITE_PROTECTED);
    EXPECT_EQ(p11->C_GenerateKey(session, nullptr, nullptr, 0, nullptr), CKR_MECHANISM_INVALID);
    EXPECT_EQ(p11->C_GenerateKeyPair(session, nullptr, nullptr, 0, nullptr, 0, nullptr, nullptr),
              CKR_MECHANISM_INVALID);
    EXPECT_EQ(p11->C_VerifyRecoverInit(session, nullptr, 0), CKR_FUNCTION_NOT_SUPPORTED);
    EXPECT_EQ(p11->C_VerifyRecoverInit(session + 1, nullptr, 0), CKR_SESSION_HANDLE_INVALID);
}

TEST_F(Token, GivesRandomBytes)
{
    Bytes first(1000), second(1000);
    EXPECT_EQ(p11->C_GenerateRandom(session, first.data(), first.size()), CKR_OK);
    EXPECT_EQ(p11->C_GenerateRandom(session, second.data(), second.size()), CKR_OK);
    EXPECT_NE(Bytes(first.end() - 16, first.end()), Bytes(second.end() - 16, second.end()));
}

TEST_F(Token, TheSlotIsEmptyUntilThereIsAVaultOrAKey)
{
    const support::TempDirectory empty;
    const auto is_listed = [&] {
        CK_ULONG count = 9;
        return p11->C_GetSlotList(CK_TRUE, nullptr, &count) == CKR_OK && count == 1;
    };
    const auto flags = [&] {
        CK_SLOT_INFO info{};
        EXPECT_EQ(p11->C_GetSlotInfo(0, &info), CKR_OK);
        return info.flags;
    };
    EXPECT_EQ(flags(), CKF_TOKEN_PRESENT);
    setenv("REGRSA_KEYS", empty.path().c_str(), 1);
    restart();
    EXPECT_TRUE(is_listed()) << "with a vault";

    setenv("REGRSA_VAULT", empty.path("vault").c_str(), 1);
    p11->C_Finalize(nullptr);
    p11->C_Initialize(nullptr);
    CK_TOKEN_INFO info;
    CK_MECHANISM_INFO about;
    CK_ULONG mechanisms;
    EXPECT_FALSE(is_listed());
    EXPECT_EQ(flags(), CKF_REMOVABLE_DEVICE);
    EXPECT_EQ(p11->C_GetTokenInfo(0, &info), CKR_TOKEN_NOT_PRESENT);
    EXPECT_EQ(p11->C_GetMechanismList(0, nullptr, &mechanisms), CKR_TOKEN_NOT_PRESENT);
    EXPECT_EQ(p11->C_GetMechanismInfo(0, CKM_RSA_PKCS, &about), CKR_TOKEN_NOT_PRESENT);
    EXPECT_EQ(p11->C_CloseAllSessions(0), CKR_TOKEN_NOT_PRESENT);
    EXPECT_EQ(p11->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, &session),
              CKR_TOKEN_NOT_PRESENT);

    std::filesystem::copy(keys.path("web.key"), empty.path("web.key"));
    EXPECT_TRUE(is_listed());
    EXPECT_EQ(flags(), CKF_REMOVABLE_DEVICE | CKF_TOKEN_PRESENT);
}

TEST_F(Token, IsPaddedWithBlanksAndWriteProtected)
{
    CK_TOKEN_INFO info;
    CK_SLOT_ID slot = 9;
    CK_ULONG count = 0;
    EXPECT_EQ(p11->C_GetSlotList(CK_TRUE, &slot, &count), CKR_BUFFER_TOO_SMALL);
    ASSERT_EQ(p11->C_GetSlotList(CK_TRUE, &slot, &count), CKR_OK);
    ASSERT_EQ(p11->C_GetTokenInfo(slot, &info), CKR_OK);
    EXPECT_EQ(to_text(bytes_of(info.label)), "regrsa" + std::string(26, ' '));
    EXPECT_EQ(info.flags,
              CKF_RNG | CKF_TOKEN_INITIALIZED | CKF_USER_PIN_INITIALIZED | CKF_WRITE_PROTECTED);
    EXPECT_EQ(p11->C_GetTokenInfo(slot + 1, &info), CKR_SLOT_ID_INVALID);
    EXPECT_EQ(p11->C_GetTokenInfo(slot, nullptr), CKR_ARGUMENTS_BAD);
}

TEST_F(Token, SessionsMayAskToWriteAndAreGoneOnceClosed)
{
    CK_SESSION_HANDLE writing = 0;
    CK_SESSION_INFO info;
    EXPECT_EQ(p11->C_OpenSession(0, 0, nullptr, nullptr, &writing),
              CKR_SESSION_PARALLEL_NOT_SUPPORTED);
    ASSERT_EQ(
        p11->C_OpenSession(0, CKF_SERIAL_SESSION | CKF_RW_SESSION, nullptr, nullptr, &writing),
        CKR_OK);
    ASSERT_EQ(p11->C_GetSessionInfo(writing, &info), CKR_OK);
    EXPECT_EQ(info.state, CKS_RW_USER_FUNCTIONS);
    EXPECT_EQ(p11->C_CloseSession(writing), CKR_OK);
    EXPECT_NE(open_session(), writing);
    for (const CK_SESSION_HANDLE wrong : {writing, 0UL, ~0UL})
        EXPECT_EQ(p11->C_GetSessionInfo(wrong, &info), CKR_SESSION_HANDLE_INVALID);
    EXPECT_EQ(p11->C_CloseAllSessions(0), CKR_OK);
    EXPECT_EQ(p11->C_GetSessionInfo(session, &info), CKR_SESSION_HANDLE_INVALID);
}

TEST_F(Token, HoldsManySessions)
{
    std::set<CK_SESSION_HANDLE> opened{session};
    const size_t count = support::count(1000, 100000);
    for (size_t i = 0; i < count; i++)
        session = *opened.insert(opened.end(), open_session());
    EXPECT_EQ(opened.size(), count + 1);
    EXPECT_TRUE(signs());
}

TEST_F(Token, WithAPassphraseFileAnyPinWillDo)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    EXPECT_TRUE(signs());
    for (const char *pin : {"", "anything", "anything"})
        EXPECT_EQ(log_in(pin), CKR_OK);
    EXPECT_EQ(p11->C_Logout(session), CKR_OK);
    EXPECT_TRUE(signs(session, key));
}

TEST_F(Token, OtherwiseThePinIsThePassphrase)
{
    require_pin();
    CK_TOKEN_INFO info;
    ASSERT_EQ(p11->C_GetTokenInfo(0, &info), CKR_OK);
    EXPECT_TRUE(info.flags & CKF_LOGIN_REQUIRED);
    EXPECT_TRUE(find(CKO_PUBLIC_KEY, "web"));
    EXPECT_TRUE(find(CKO_CERTIFICATE, "web"));
    EXPECT_FALSE(find(CKO_PRIVATE_KEY, "web"));
    EXPECT_EQ(p11->C_Logout(session), CKR_USER_NOT_LOGGED_IN);
    for (const std::string &wrong : {std::string(), specimens().pin + "x", std::string(2000, 'x')})
        EXPECT_EQ(log_in(wrong), CKR_PIN_INCORRECT);

    ASSERT_EQ(log_in(), CKR_OK);
    EXPECT_EQ(log_in(), CKR_USER_ALREADY_LOGGED_IN);
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    EXPECT_TRUE(signs(open_session(), key));

    CK_MECHANISM mechanism{CKM_RSA_PKCS, nullptr, 0};
    CK_BYTE buffer[256] = {};
    CK_ULONG length = sizeof(buffer);
    ASSERT_EQ(p11->C_SignInit(session, &mechanism, key), CKR_OK);
    EXPECT_EQ(p11->C_Logout(session), CKR_OK);
    EXPECT_EQ(p11->C_Sign(session, buffer, 1, buffer, &length), CKR_USER_NOT_LOGGED_IN);
    EXPECT_EQ(p11->C_SignInit(session, &mechanism, key), CKR_USER_NOT_LOGGED_IN);
    EXPECT_EQ(log_in("wrong"), CKR_PIN_INCORRECT);
    ASSERT_EQ(log_in(), CKR_OK);
    EXPECT_EQ(p11->C_SignInit(session, &mechanism, key), CKR_KEY_HANDLE_INVALID);
    EXPECT_TRUE(signs());
}

TEST_F(Token, ClosingTheLastSessionLogsOut)
{
    require_pin();
    ASSERT_EQ(log_in(), CKR_OK);
    EXPECT_EQ(p11->C_CloseSession(open_session()), CKR_OK);
    EXPECT_TRUE(signs());
    EXPECT_EQ(p11->C_CloseSession(session), CKR_OK);
    session = open_session();
    EXPECT_FALSE(find(CKO_PRIVATE_KEY, "web"));
}

TEST_F(Token, ObjectsHaveTheAttributesThatClientsRead)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    const CK_OBJECT_HANDLE public_key = find(CKO_PUBLIC_KEY, "web");
    const CK_OBJECT_HANDLE certificate = find(CKO_CERTIFICATE, "web");
    const Bytes modulus = specimens().web.n.bytes(256);
    const auto expect = [&](CK_OBJECT_HANDLE object, std::initializer_list<CK_ATTRIBUTE_TYPE> types,
                            const Bytes &value) {
        for (const CK_ATTRIBUTE_TYPE type : types)
            EXPECT_EQ(attribute(object, type), (Output{CKR_OK, value})) << object << " " << type;
    };
    Bytes id(SHA_DIGEST_LENGTH);
    SHA1(modulus.data(), modulus.size(), id.data());

    for (const CK_OBJECT_HANDLE object : {key, public_key, certificate}) {
        expect(object, {CKA_ID}, id);
        expect(object, {CKA_TOKEN}, {CK_TRUE});
        expect(object, {CKA_PRIVATE}, {object == key});
        expect(object, {CKA_MODIFIABLE}, {CK_FALSE});
        expect(object, {CKA_PUBLIC_KEY_INFO}, attribute(key, CKA_PUBLIC_KEY_INFO).bytes);
    }
    for (const CK_OBJECT_HANDLE object : {key, public_key}) {
        expect(object, {CKA_KEY_TYPE}, bytes_of(CKK_RSA));
        expect(object, {CKA_MODULUS}, modulus);
        expect(object, {CKA_PUBLIC_EXPONENT}, {1, 0, 1});
        expect(object, {CKA_MODULUS_BITS}, bytes_of(2048UL));
        expect(object, {CKA_LOCAL, CKA_DERIVE}, {CK_FALSE});
        EXPECT_EQ(attribute(object, CKA_PUBLIC_KEY_INFO).bytes.size(), 294U);
    }
    expect(key, {CKA_SIGN, CKA_DECRYPT, CKA_UNWRAP, CKA_SENSITIVE}, {CK_TRUE});
    expect(key,
           {CKA_EXTRACTABLE, CKA_NEVER_EXTRACTABLE, CKA_ALWAYS_SENSITIVE, CKA_ALWAYS_AUTHENTICATE},
           {CK_FALSE});
    expect(public_key, {CKA_ENCRYPT, CKA_VERIFY, CKA_WRAP}, {CK_TRUE});
    expect(certificate, {CKA_CERTIFICATE_TYPE}, bytes_of(CKC_X_509));
    expect(certificate, {CKA_CERTIFICATE_CATEGORY}, bytes_of(1UL));
    expect(certificate, {CKA_JAVA_MIDP_SECURITY_DOMAIN}, bytes_of(0UL));
    expect(certificate, {CKA_URL, CKA_HASH_OF_SUBJECT_PUBLIC_KEY, CKA_HASH_OF_ISSUER_PUBLIC_KEY},
           {});
    const Bytes der = support::dearmour(specimens().leaf);
    const uint8_t *hash = SHA1(der.data(), der.size(), id.data());
    expect(certificate, {CKA_CHECK_VALUE}, Bytes(hash, hash + 3));
    expect(certificate, {CKA_TRUSTED}, {CK_FALSE});
    expect(certificate, {CKA_VALUE}, der);
    expect(certificate, {CKA_SUBJECT}, subject_of(specimens().leaf));
    expect(certificate, {CKA_ISSUER}, subject_of(specimens().issuer));
    EXPECT_EQ(attribute(certificate, CKA_SERIAL_NUMBER).bytes.at(0), V_ASN1_INTEGER);

    const CK_MECHANISM_TYPE allowed[] = {CKM_SHA384_RSA_PKCS_PSS, CKM_RSA_PKCS_PSS};
    expect(find(CKO_PRIVATE_KEY, "pss"), {CKA_ALLOWED_MECHANISMS}, bytes_of(allowed));
    expect(find(CKO_PUBLIC_KEY, "pss"), {CKA_ALLOWED_MECHANISMS}, bytes_of(allowed));
    expect(find(CKO_PRIVATE_KEY, "pss"), {CKA_DECRYPT, CKA_UNWRAP}, {CK_FALSE});
    expect(find(CKO_PUBLIC_KEY, "pss"), {CKA_ENCRYPT, CKA_WRAP}, {CK_FALSE});
    for (const CK_OBJECT_HANDLE wrong : {0UL, certificate + 2, 1UL << 40, ~0UL})
        EXPECT_EQ(attribute(wrong, CKA_CLASS).result, CKR_OBJECT_HANDLE_INVALID);
}

TEST_F(Token, FillsATemplateDespiteUnknownSecretAndShortEntries)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    for (const auto &[type, error] : {std::pair{CKA_EC_PARAMS, CKR_ATTRIBUTE_TYPE_INVALID},
                                      {CKA_PRIME_1, CKR_ATTRIBUTE_SENSITIVE},
                                      {CKA_PRIVATE_EXPONENT, CKR_ATTRIBUTE_SENSITIVE},
                                      {CKA_MODULUS, CKR_BUFFER_TOO_SMALL}}) {
        char first[8] = "";
        char second[8] = "";
        CK_ATTRIBUTE request[] = {{type, first, sizeof(first)},
                                  {CKA_LABEL, second, sizeof(second)}};
        EXPECT_EQ(p11->C_GetAttributeValue(session, key, request, 2), error);
        EXPECT_EQ(request[0].ulValueLen, CK_UNAVAILABLE_INFORMATION);
        EXPECT_EQ(std::string(second, request[1].ulValueLen), "web");
    }
}

TEST_F(Token, SearchesMatchAnyAttributes)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    EXPECT_EQ(find({}).size(), 8U);
    EXPECT_EQ(find({{CKA_ID, attribute(key, CKA_ID).bytes}}).size(), 3U);
    EXPECT_EQ(find({{CKA_MODULUS_BITS, bytes_of(2048UL)}, {CKA_SIGN, {CK_TRUE}}}), Handles{key});
    for (const Template &nothing :
         {Template{{CKA_CLASS, bytes_of(CKO_VENDOR_DEFINED | 0x4e534353UL)}},
          Template{{CKA_PRIME_1, specimens().web.p.bytes(128)}},
          Template{{CKA_LABEL, {'w', 'e', 'b', 0}}}, Template{{CKA_LABEL, to_bytes("./web")}},
          Template{{CKA_ID, {1}}}, Template{{CKA_ID, Bytes(20)}},
          Template{{CKA_ID, Bytes(400, 'a')}}, Template{{CKA_LABEL, Bytes(300, 'a')}}})
        EXPECT_EQ(find(nothing), Handles{});

    EXPECT_EQ(p11->C_FindObjectsFinal(session), CKR_OPERATION_NOT_INITIALIZED);
    EXPECT_EQ(p11->C_FindObjectsInit(session, nullptr, 0), CKR_OK);
    EXPECT_EQ(p11->C_FindObjectsInit(session, nullptr, 0), CKR_OPERATION_ACTIVE);
}

TEST_F(Token, ABadFileHidesNoOtherKeyAndNothingIsPrinted)
{
    const Bytes sealed = support::read_file(keys.path("web.key"));
    support::write_file(keys.path("a-empty.key"), {});
    support::write_file(keys.path("b-cut.key"), Bytes(sealed.begin(), sealed.begin() + 900));
    support::write_file(keys.path("c-clear.key"), specimens().web.pem());
    support::write_file(keys.path("d-huge.key"), Bytes(REGRSA_MAX_FILE_SIZE + 1));
    support::write_file(keys.path(".hidden.key"), sealed);
    support::write_file(keys.path("web.key.old"), sealed);
    std::filesystem::create_directory(keys.path("e-folder.key"));
    std::filesystem::create_symlink("absent", keys.path("f-dangling.key"));
    ASSERT_EQ(mkfifo(keys.path("g-pipe.key").c_str(), 0600), 0);
    ASSERT_EQ(mkfifo(keys.path("bare.crt").c_str(), 0600), 0);

    testing::internal::CaptureStderr();
    errno = EDOM;
    restart();
    EXPECT_EQ(find({}).size(), 8U);
    EXPECT_EQ(errno, EDOM);
    EXPECT_TRUE(signs());
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Token, ShowsItsPublicObjectsWhateverIsWrongWithTheVault)
{
    support::write_file(keys.path("stranger.key"), support::TestVault().seal(specimens().bare));
    restart();
    EXPECT_EQ(sign({CKM_RSA_PKCS, nullptr, 0}, {1}, "stranger").result, CKR_FUNCTION_FAILED);
    EXPECT_TRUE(signs());

    for (const char *variable : {"REGRSA_VAULT", "REGRSA_BACKEND"}) {
        setenv(variable, "absent", 1);
        restart();
        EXPECT_TRUE(find(CKO_CERTIFICATE, "web"));
        EXPECT_EQ(sign({CKM_RSA_PKCS, nullptr, 0}, {1}).result, CKR_DEVICE_ERROR);
    }
    setenv("REGRSA_KEYS", "/absent", 1);
    setenv("REGRSA_VAULT", specimens().vault.path.c_str(), 1);
    restart();
    EXPECT_EQ(find({}), Handles{});
    EXPECT_FALSE(find(CKO_PUBLIC_KEY, "web"));
}

} // namespace
} // namespace pkcs11_test
