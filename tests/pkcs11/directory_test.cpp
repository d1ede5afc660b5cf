// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The token follows the key directory, and a handle never comes to mean another key.
#include "token.h"

#include "support/threads.h"

#include <atomic>
#include <filesystem>
#include <set>

namespace pkcs11_test
{
namespace
{

namespace fs = std::filesystem;

class Directory : public Token
{
protected:
    Bytes file(const char *name) const { return support::read_file(keys.path(name)); }
    void write(const char *name, const Bytes &content) const
    {
        support::write_file(keys.path(name), content);
    }
    Handles private_keys(Template wanted = {}) const
    {
        wanted.emplace_back(CKA_CLASS, bytes_of(CKO_PRIVATE_KEY));
        return find(wanted);
    }
    // Until then the module reads a file again whatever its time stamp says.
    static void let_files_age() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }
};

TEST_F(Directory, EachKindOfSearchSeesAKeyComeAndGo)
{
    const Bytes sealed = file("bare.key");
    const Bytes id = attribute(find(CKO_PUBLIC_KEY, "bare"), CKA_ID).bytes;
    for (const Template &wanted :
         {Template{{CKA_LABEL, support::to_bytes("bare")}}, Template{{CKA_ID, id}},
          Template{{CKA_MODULUS_BITS, bytes_of(1025UL)}}}) {
        let_files_age();
        const Handles before = private_keys(wanted);
        ASSERT_EQ(before.size(), 1U);
        fs::remove(keys.path("bare.key"));
        EXPECT_EQ(private_keys(wanted), Handles{});
        EXPECT_EQ(attribute(before[0], CKA_ID).result, CKR_OBJECT_HANDLE_INVALID);
        write("bare.key", sealed);
        EXPECT_EQ(private_keys(wanted).size(), 1U);
    }
}

TEST_F(Directory, ANameThatSortsFirstMovesNoHandle)
{
    const Handles before = find({});
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    write("a.key", specimens().vault.seal(support::seeded_key(1024)));
    Handles after = find({});
    EXPECT_EQ(Handles(after.begin() + 2, after.end()), before);
    EXPECT_TRUE(signs(session, key));
}

TEST_F(Directory, AnotherKeyUnderTheSameNameGetsAnotherHandle)
{
    const Bytes web = file("web.key"), bare = file("bare.key");
    const Bytes bare_id = attribute(find(CKO_PUBLIC_KEY, "bare"), CKA_ID).bytes;
    std::set<CK_OBJECT_HANDLE> seen;
    fs::remove(keys.path("bare.key"));
    for (size_t round = 0; round < support::count(6, 200); round++) {
        if (round < 2)
            let_files_age();
        const CK_OBJECT_HANDLE old = find(CKO_PRIVATE_KEY, "web");
        EXPECT_TRUE(seen.insert(old).second);
        write("web.key", round % 2 ? web : bare); // in place, and with the same size
        EXPECT_EQ(private_keys({{CKA_ID, bare_id}}).size(), round % 2 ? 0U : 1U);
        EXPECT_EQ(attribute(old, CKA_ID).result, CKR_OBJECT_HANDLE_INVALID);
    }
    restart();
    EXPECT_TRUE(seen.insert(find(CKO_PRIVATE_KEY, "web")).second);
}

TEST_F(Directory, AKeyKeepsItsHandleWhileItsFileIsRewritten)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    const CK_OBJECT_HANDLE certificate = find(CKO_CERTIFICATE, "web");
    EXPECT_EQ(private_keys().size(), 3U);
    write("web.key", {});
    EXPECT_FALSE(find(CKO_PRIVATE_KEY, "web"));
    EXPECT_EQ(private_keys().size(), 2U);
    EXPECT_TRUE(signs(session, key));

    // As after "regrsa rewrap", when this process still has the old vault open.
    write("web.key", support::TestVault().seal(specimens().web));
    EXPECT_EQ(private_keys().back(), key);
    EXPECT_EQ(find(CKO_CERTIFICATE, "web"), certificate);
    EXPECT_TRUE(signs(session, key));
}

TEST_F(Directory, AHandleWorksOnceItsKeyIsMovedToTheOpenVault)
{
    const Bytes sealed = file("web.key");
    write("web.key", support::TestVault().seal(specimens().web));
    restart();
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    EXPECT_FALSE(signs(session, key));
    write("web.key", sealed);
    EXPECT_TRUE(signs(session, key));
}

TEST_F(Directory, ALinkThatIsPointedElsewhereIsFollowed)
{
    const support::TempDirectory other;
    fs::create_directory_symlink(keys.path(), other.path("live"));
    fs::copy(keys.path("web.key"), other.path("next.key"));
    setenv("REGRSA_KEYS", other.path("live").c_str(), 1);
    restart();
    EXPECT_EQ(private_keys().size(), 3U);
    fs::remove(other.path("live"));
    fs::create_directory_symlink(".", other.path("live"));
    EXPECT_EQ(private_keys(), Handles{find(CKO_PRIVATE_KEY, "next")});
}

TEST_F(Directory, EachNameOfOneKeyHasAnIdOfItsOwn)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    const Bytes id = attribute(key, CKA_ID).bytes;
    fs::copy(keys.path("web.key"), keys.path("backup.key"));
    fs::create_symlink("web.key", keys.path("www.key"));
    fs::create_symlink("web.crt", keys.path("www.crt"));

    const Handles all = private_keys();
    EXPECT_EQ(all.size(), 5U);
    for (const CK_OBJECT_HANDLE each : all)
        EXPECT_EQ(private_keys({{CKA_ID, attribute(each, CKA_ID).bytes}}), Handles{each});
    EXPECT_EQ(attribute(key, CKA_ID).bytes, id) << "the first name that has a certificate";

    const Bytes alias_id = attribute(find(CKO_PRIVATE_KEY, "www"), CKA_ID).bytes;
    EXPECT_EQ(attribute(find(CKO_CERTIFICATE, "www"), CKA_ID).bytes, alias_id);
    restart();
    for (const Bytes &either : {id, alias_id})
        EXPECT_EQ(private_keys({{CKA_ID, either}, {CKA_LABEL, support::to_bytes("www")}}).size(),
                  1U);
}

TEST_F(Directory, ThreadsSignWhileTheFilesChange)
{
    const Bytes sealed[] = {file("web.key"), specimens().vault.seal(specimens().web)};
    const Bytes certificates[] = {file("web.crt"), specimens().leaf};
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    const size_t rounds = support::count(6, 200);
    std::atomic<size_t> successes = 0;
    support::in_threads(4, [&](size_t thread) {
        const CK_SESSION_HANDLE own = open_session();
        for (size_t round = 0; round < rounds; round++) {
            if (thread == 0) {
                write("web.key", sealed[round % 2]);
                write("web.crt", certificates[round / 2 % 2]);
            }
            successes += p11->C_FindObjectsInit(own, nullptr, 0) == CKR_OK &&
                         p11->C_FindObjectsFinal(own) == CKR_OK && signs(own, key);
        }
    });
    EXPECT_EQ(successes, 4 * rounds);
}

} // namespace
} // namespace pkcs11_test
