// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Imported public keys and unwrapped secret keys. twin_test.cpp covers what SoftHSM does alike.
#include "token.h"

namespace pkcs11_test
{
namespace
{

class SessionObjects : public Token
{
protected:
    // Each leaves the handle in `made`.
    CK_RV create(Template given)
    {
        std::vector<CK_ATTRIBUTE> attributes = attributes_of(given);
        return p11->C_CreateObject(session, attributes.data(), attributes.size(), &made);
    }
    CK_RV unwrap(CK_MECHANISM mechanism, Bytes wrapped, Template given)
    {
        std::vector<CK_ATTRIBUTE> attributes = attributes_of(given);
        return p11->C_UnwrapKey(session, &mechanism, find(CKO_PRIVATE_KEY, "web"), wrapped.data(),
                                wrapped.size(), attributes.data(), attributes.size(), &made);
    }
    Output wrap(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key) const
    {
        Bytes wrapped(256);
        CK_ULONG length = wrapped.size();
        return {p11->C_WrapKey(session, &mechanism, find(CKO_PUBLIC_KEY, "web"), key,
                               wrapped.data(), &length),
                wrapped};
    }
    bool exists(CK_OBJECT_HANDLE object) const
    {
        return attribute(object, CKA_CLASS).result == CKR_OK;
    }

    const Bytes secret = support::Random(1).bytes(32);
    const CK_RSA_PKCS_OAEP_PARAMS oaep{CKM_SHA256, CKG_MGF1_SHA256, CKZ_DATA_SPECIFIED, nullptr, 0};
    CK_OBJECT_HANDLE made = CK_INVALID_HANDLE;
};

TEST_F(SessionObjects, AnImportedPublicKeyVerifiesAndEncrypts)
{
    ASSERT_EQ(create(public_key_template(specimens().web)), CKR_OK);
    const CK_MECHANISM signing = plain(CKM_SHA256_RSA_PKCS);
    EXPECT_EQ(verify(signing, secret, sign(signing, secret).bytes, made), CKR_OK);
    EXPECT_EQ(decrypt(plain(CKM_RSA_PKCS), encrypt(plain(CKM_RSA_PKCS), secret, made).bytes).bytes,
              secret);
    for (const CK_ATTRIBUTE_TYPE type : {CKA_PUBLIC_KEY_INFO, CKA_MODULUS_BITS})
        EXPECT_EQ(attribute(made, type), attribute(find(CKO_PUBLIC_KEY, "web"), type));

    ASSERT_EQ(create(public_key_template(specimens().web,
                                         {{CKA_ALLOWED_MECHANISMS, bytes_of(CKM_RSA_X_509)}})),
              CKR_OK);
    EXPECT_EQ(encrypt(plain(CKM_RSA_X_509), secret, made).result, CKR_OK);
    EXPECT_EQ(encrypt(plain(CKM_RSA_PKCS), secret, made).result, CKR_MECHANISM_INVALID);
}

TEST_F(SessionObjects, RefusesWhatIsNoUsablePublicKey)
{
    for (const Template &wrong :
         {Template{{CKA_MODULUS, Bytes(513, 0xff)}}, Template{{CKA_MODULUS, Bytes(64, 0xff)}},
          Template{{CKA_MODULUS, {}}}, Template{{CKA_PUBLIC_EXPONENT, {1}}},
          Template{{CKA_CLASS, bytes_of(CKO_PRIVATE_KEY)}},
          Template{{CKA_KEY_TYPE, bytes_of(CKK_DSA)}}}) {
        Template given = public_key_template(specimens().web);
        for (auto &[type, value] : given)
            if (type == wrong[0].first)
                value = wrong[0].second;
        EXPECT_EQ(create(given), CKR_ATTRIBUTE_VALUE_INVALID);
    }
    EXPECT_EQ(create(public_key_template(specimens().web, {{CKA_MODULUS_BITS, bytes_of(1UL)}})),
              CKR_TEMPLATE_INCONSISTENT);
}

TEST_F(SessionObjects, ASecretKeyIsWrappedAndUnwrapped)
{
    for (const CK_MECHANISM &mechanism : {plain(CKM_RSA_PKCS), with(CKM_RSA_PKCS_OAEP, oaep)}) {
        ASSERT_EQ(create(secret_key_template(CKK_AES, {{CKA_VALUE, secret}})), CKR_OK);
        const Bytes wrapped = wrap(mechanism, made).bytes;
        EXPECT_EQ(decrypt(mechanism, wrapped).bytes, secret);
        ASSERT_EQ(unwrap(mechanism, wrapped, secret_key_template(CKK_AES)), CKR_OK);
        EXPECT_EQ(attribute(made, CKA_VALUE).bytes, secret);
        EXPECT_EQ(attribute(made, CKA_VALUE_LEN).bytes, bytes_of(32UL));
        EXPECT_EQ(unwrap(mechanism, wrapped, secret_key_template(CKK_DES3)),
                  CKR_WRAPPED_KEY_LEN_RANGE);
        EXPECT_EQ(unwrap(mechanism, wrapped,
                         secret_key_template(CKK_AES, {{CKA_VALUE_LEN, bytes_of(16UL)}})),
                  CKR_WRAPPED_KEY_LEN_RANGE);
    }
    EXPECT_EQ(unwrap(with(CKM_RSA_PKCS_OAEP, oaep), Bytes(256, 1), secret_key_template(CKK_AES)),
              CKR_WRAPPED_KEY_INVALID);
    EXPECT_EQ(unwrap(plain(CKM_RSA_PKCS), Bytes(256, 1), secret_key_template(CKK_GENERIC_SECRET)),
              CKR_OK)
        << "bad padding is rejected implicitly";
}

TEST_F(SessionObjects, UnwrappingImpliesTheClass)
{
    const CK_MECHANISM mechanism = plain(CKM_RSA_PKCS);
    const Bytes wrapped = encrypt(mechanism, secret, find(CKO_PUBLIC_KEY, "web")).bytes;
    ASSERT_EQ(unwrap(mechanism, wrapped, {{CKA_KEY_TYPE, bytes_of(CKK_AES)}}), CKR_OK);
    EXPECT_EQ(find({{CKA_CLASS, bytes_of(CKO_SECRET_KEY)}, {CKA_VALUE, secret}}), Handles{made});
    EXPECT_EQ(create({{CKA_KEY_TYPE, bytes_of(CKK_AES)}, {CKA_VALUE, secret}}),
              CKR_TEMPLATE_INCOMPLETE);
}

TEST_F(SessionObjects, ACheckValueIsIgnoredAndATemplateIsRefused)
{
    ASSERT_EQ(
        create(secret_key_template(CKK_AES, {{CKA_VALUE, secret}, {CKA_CHECK_VALUE, {1, 2, 3}}})),
        CKR_OK);
    EXPECT_EQ(attribute(made, CKA_CHECK_VALUE), Output{});

    const Bytes restriction = bytes_of(CK_ATTRIBUTE{CKA_LABEL, nullptr, 0});
    for (const CK_ATTRIBUTE_TYPE type : {CKA_WRAP_TEMPLATE, CKA_UNWRAP_TEMPLATE})
        EXPECT_EQ(create(secret_key_template(CKK_AES, {{CKA_VALUE, secret}, {type, restriction}})),
                  CKR_TEMPLATE_INCONSISTENT);
}

TEST_F(SessionObjects, AnAttributeMayBeRepeatedOnlyWithTheSameValue)
{
    const CK_MECHANISM mechanism = plain(CKM_RSA_PKCS);
    const Bytes wrapped = encrypt(mechanism, secret, find(CKO_PUBLIC_KEY, "web")).bytes;
    for (const auto &[second, expected] :
         {std::pair<CK_BBOOL, CK_RV>{CK_FALSE, CKR_TEMPLATE_INCONSISTENT}, {CK_TRUE, CKR_OK}}) {
        Template twice{{CKA_SENSITIVE, {CK_TRUE}}, {CKA_SENSITIVE, {second}}};
        Template given = secret_key_template(CKK_AES, twice);
        EXPECT_EQ(unwrap(mechanism, wrapped, given), expected);
        given.emplace_back(CKA_VALUE, secret);
        EXPECT_EQ(create(given), expected);

        ASSERT_EQ(create(secret_key_template(CKK_AES, {{CKA_VALUE, secret}})), CKR_OK);
        CK_OBJECT_HANDLE copy;
        EXPECT_EQ(p11->C_CopyObject(session, made, attributes_of(twice).data(), 2, &copy),
                  expected);
        EXPECT_EQ(p11->C_SetAttributeValue(session, made, attributes_of(twice).data(), 2),
                  expected);
    }
}

TEST_F(SessionObjects, NoKeyThatIsKeptInGetsOut)
{
    EXPECT_EQ(wrap(plain(CKM_RSA_PKCS), find(CKO_PRIVATE_KEY, "bare")).result,
              CKR_KEY_UNEXTRACTABLE);
    for (auto [type, truth] : {std::pair<CK_ATTRIBUTE_TYPE, CK_BBOOL>{CKA_SENSITIVE, CK_TRUE},
                               {CKA_EXTRACTABLE, CK_FALSE}}) {
        ASSERT_EQ(create(secret_key_template(CKK_AES, {{CKA_VALUE, secret}, {type, {truth}}})),
                  CKR_OK);
        EXPECT_EQ(attribute(made, CKA_VALUE).result, CKR_ATTRIBUTE_SENSITIVE);
        EXPECT_EQ(find({{CKA_VALUE, secret}}), Handles{});

        truth = !truth;
        CK_ATTRIBUTE opposite{type, &truth, sizeof(truth)};
        CK_OBJECT_HANDLE copy;
        EXPECT_EQ(p11->C_SetAttributeValue(session, made, &opposite, 1), CKR_ATTRIBUTE_READ_ONLY);
        EXPECT_EQ(p11->C_CopyObject(session, made, &opposite, 1, &copy), CKR_ATTRIBUTE_READ_ONLY);
    }
    EXPECT_EQ(wrap(plain(CKM_RSA_PKCS), made).result, CKR_KEY_UNEXTRACTABLE);
}

TEST_F(SessionObjects, EndWithTheirSessionAndIfPrivateWithTheLogin)
{
    require_pin();
    const Template secret_key = secret_key_template(CKK_AES, {{CKA_VALUE, secret}});
    EXPECT_EQ(create(secret_key), CKR_USER_NOT_LOGGED_IN);
    ASSERT_EQ(create(public_key_template(specimens().web)), CKR_OK);
    const CK_OBJECT_HANDLE public_key = made;
    ASSERT_EQ(log_in(), CKR_OK);
    ASSERT_EQ(create(secret_key), CKR_OK);

    const CK_SESSION_HANDLE owner = std::exchange(session, open_session());
    EXPECT_EQ(find({{CKA_TOKEN, {CK_FALSE}}}).size(), 2U);
    EXPECT_EQ(p11->C_Logout(session), CKR_OK);
    ASSERT_EQ(log_in(), CKR_OK);
    EXPECT_FALSE(exists(made));
    EXPECT_TRUE(exists(public_key));
    EXPECT_EQ(p11->C_CloseSession(owner), CKR_OK);
    EXPECT_FALSE(exists(public_key));
}

} // namespace
} // namespace pkcs11_test
