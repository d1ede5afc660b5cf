// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Certificates in every form and order, renewed beside expired, and each key's own issuers.
#include "token.h"

#include <openssl/pem.h>
#include <openssl/pkcs7.h>

#include <algorithm>
#include <filesystem>
#include <thread>

namespace pkcs11_test
{
namespace
{

using support::to_bytes;
using support::to_text;
using Values = std::vector<Bytes>;

constexpr long day = 86400;

// A certificate, with its subject's key.
struct Party {
    std::shared_ptr<EVP_PKEY> key;
    std::shared_ptr<X509> parsed;
    Bytes der;

    std::string pem(const char *label = "CERTIFICATE") const
    {
        return to_text(support::armour(der, label));
    }
};

template <class Object, class Encode> Bytes encoded(Encode encode, Object *object)
{
    Bytes der(encode(object, nullptr));
    uint8_t *next = der.data();
    encode(object, &next);
    return der;
}

// It has no key identifiers, so only its signature tells its issuer. The times are from now.
Party issue(const char *name, const Party *issuer, std::shared_ptr<EVP_PKEY> key = {},
            long start = -day, long end = day)
{
    if (!key)
        key.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
    const std::shared_ptr<X509> made(X509_new(), X509_free);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC,
                               reinterpret_cast<const uint8_t *>(name), -1, -1, 0);
    X509_set_issuer_name(made.get(), X509_get_subject_name((issuer ? issuer->parsed : made).get()));
    X509_gmtime_adj(X509_getm_notBefore(made.get()), start);
    X509_gmtime_adj(X509_getm_notAfter(made.get()), end);
    X509_set_pubkey(made.get(), key.get());
    support::require(X509_sign(made.get(), (issuer ? issuer->key : key).get(), nullptr) > 0, name);
    return {key, made, encoded(i2d_X509, made.get())};
}

Bytes bundle(std::initializer_list<const Party *> parties)
{
    const std::shared_ptr<PKCS7> made(PKCS7_new(), PKCS7_free);
    PKCS7_set_type(made.get(), NID_pkcs7_signed);
    PKCS7_content_new(made.get(), NID_pkcs7_data);
    for (const Party *party : parties)
        PKCS7_add_certificate(made.get(), party->parsed.get());
    return encoded(i2d_PKCS7, made.get());
}

Party with_trust(Party party)
{
    X509_add1_trust_object(party.parsed.get(), OBJ_nid2obj(NID_server_auth));
    party.der = encoded(i2d_X509_AUX, party.parsed.get());
    return party;
}

class Certificates : public Token
{
protected:
    void write(const std::string &text, const char *name = "web.crt") const
    {
        support::write_file(keys.path(name), to_bytes(text));
    }
    Values listed(Template wanted = {}) const
    {
        Values values;
        wanted.emplace_back(CKA_CLASS, bytes_of(CKO_CERTIFICATE));
        for (const CK_OBJECT_HANDLE found : find(wanted))
            values.push_back(attribute(found, CKA_VALUE).bytes);
        return values;
    }

    const Party root = issue("root", nullptr);
    const Party ca = issue("ca", &root);
    const Party web = issue("web", &ca, specimens().web.openssl);
};

TEST_F(Certificates, AreTakenAsPeopleSaveThem)
{
    const std::string pem = web.pem() + ca.pem();
    const std::string der = to_text(web.der) + to_text(ca.der);
    const Party both{{}, {}, bundle({&ca, &web})};
    for (const std::string &text :
         {pem, support::replaced(pem, "\n", "\r\n"), "\xEF\xBB\xBF" + pem,
          "subject=web\n  " + support::replaced(pem, "\n", "\n  "), der, der + "\r\n",
          der + std::string(9, '\0'), web.pem("X509 CERTIFICATE") + ca.pem(),
          with_trust(web).pem("TRUSTED CERTIFICATE") + with_trust(ca).pem("TRUSTED CERTIFICATE"),
          to_text(with_trust(web).der) + to_text(ca.der), to_text(both.der), both.pem("PKCS7"),
          both.pem("CMS"), both.pem()}) {
        write(text);
        EXPECT_EQ(listed(), (Values{web.der, ca.der})) << text;
    }

    std::filesystem::remove(keys.path("web.crt"));
    EXPECT_EQ(listed(), Values{});
    write(web.pem() + to_text(support::read_file(keys.path("web.key"))), "web.key");
    EXPECT_EQ(listed(), Values{web.der}) << "in the key's own file";
}

TEST_F(Certificates, ABadOneHidesOnlyItself)
{
    std::string too_many;
    for (int i = 0; i < 33; i++)
        too_many += web.pem();
    for (const std::string &text :
         {std::string(), std::string("0 text"), web.pem().substr(0, 300), to_text(web.der) + "text",
          to_text(bundle({})), ca.pem(), too_many}) {
        write(text);
        EXPECT_EQ(find({}).size(), 6U) << text;
        EXPECT_TRUE(signs());
    }
}

TEST_F(Certificates, InAnyOrderTheValidOnesWin)
{
    const Party expired = issue("web", &ca, web.key, -9 * day, -day);
    const Party future = issue("web", &ca, web.key, day, 9 * day);
    const Party ends_sooner = issue("web", &ca, web.key, -day, day / 2);
    const Party expired_ca = issue("ca", &root, ca.key, -9 * day, -day);
    const Party namesake = issue("ca", &root, {}, -day, 9 * day);
    std::vector parties{&web, &expired, &future, &ends_sooner, &ca, &expired_ca, &namesake, &root};
    support::Random random(1);
    for (size_t round = 0; round < support::count(5, 500); round++) {
        std::string text;
        for (size_t i = 0; i < parties.size(); i++) {
            std::swap(parties[i], parties[i + random.below(parties.size() - i)]);
            text += parties[i]->pem();
        }
        write(text);
        const Values found = listed();
        ASSERT_EQ(found.size(), 5U) << "the key's superseded certificates are left out";
        EXPECT_EQ(Values(found.begin(), found.begin() + 3), (Values{web.der, ca.der, root.der}));
    }
}

TEST_F(Certificates, ARenewalIsSeenAndLeavesTheKeysHandle)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    const CK_OBJECT_HANDLE old = find(CKO_CERTIFICATE, "web");
    write(web.pem());
    EXPECT_EQ(attribute(find(CKO_CERTIFICATE, "web"), CKA_VALUE).bytes, web.der);
    EXPECT_EQ(attribute(old, CKA_VALUE).result, CKR_OBJECT_HANDLE_INVALID);
    EXPECT_EQ(find(CKO_PRIVATE_KEY, "web"), key);
}

TEST_F(Certificates, ARenewalThatWasInstalledEarlyTakesOverWhenItBegins)
{
    if (!support::count(false, true))
        GTEST_SKIP() << "it waits for the clock; needs REGRSA_TEST_FULL=1";
    const Party next = issue("web", &ca, web.key, 3, 9 * day);
    write(next.pem() + web.pem());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const Values early = listed();
    const auto has_begun = [&] {
        return X509_cmp_current_time(X509_get0_notBefore(next.parsed.get())) < 0;
    };
    EXPECT_TRUE(early == Values{web.der} || has_begun());
    while (!has_begun())
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    EXPECT_EQ(listed(), Values{next.der});
}

TEST_F(Certificates, AnIssuerIsListedOnceAndIsNoKeysOwn)
{
    const Party bare = issue("bare", &ca, specimens().bare.openssl);
    write(web.pem() + ca.pem());
    write(ca.pem() + bare.pem(), "bare.crt");
    EXPECT_EQ(listed(), (Values{bare.der, web.der, ca.der}));

    const Handles found = find({{CKA_SUBJECT, subject_of(to_bytes(ca.pem()))}});
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(attribute(found[0], CKA_LABEL), Output{});
    EXPECT_EQ(attribute(found[0], CKA_ID), Output{});
    EXPECT_EQ(attribute(found[0], CKA_CERTIFICATE_CATEGORY).bytes, bytes_of(2UL));

    write(issue("web", &ca, web.key).pem() + bare.pem());
    EXPECT_EQ(listed({{CKA_VALUE, bare.der}}).size(), 1U);
}

// The searches that Java makes, after a CA has changed its key but not its name.
TEST_F(Certificates, EachChainGetsTheIssuerOfItsOwnFileFirst)
{
    const Party old_ca = issue("ca", &root);
    write(issue("bare", &old_ca, specimens().bare.openssl).pem() + old_ca.pem(), "bare.crt");
    write(web.pem() + ca.pem() + root.pem());
    const auto named = [&](const Party &party) {
        return listed({{CKA_SUBJECT, subject_of(to_bytes(party.pem()))}});
    };
    for (int load = 0; load < 2; load++) {
        find({{CKA_CLASS, bytes_of(CKO_PRIVATE_KEY)}});
        listed();
        EXPECT_EQ(named(ca), (Values{old_ca.der, ca.der}));
        EXPECT_EQ(named(root), Values{root.der});
        EXPECT_EQ(named(ca), (Values{ca.der, old_ca.der}));
        EXPECT_EQ(named(root), Values{root.der});
    }
}

} // namespace
} // namespace pkcs11_test
