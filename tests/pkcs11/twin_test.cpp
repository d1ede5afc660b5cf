// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One seeded series of calls, right and wrong, against regrsa and against SoftHSM with the same
// key. The series is made of short scenarios, and a scenario ends at its first difference.
#include "token.h"
#include "twin_differences.h"

#include <dlfcn.h>
#include <regex.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

// NOLINTBEGIN(performance-inefficient-string-concatenation): the descriptions of calls
namespace pkcs11_test
{
namespace
{

using support::to_bytes;

constexpr char softhsm_path[] = "/usr/lib/softhsm/libsofthsm2.so";

#define NAMED(constant)                                                                            \
    {                                                                                              \
#constant, constant                                                                        \
    }

struct Named {
    std::string name;
    CK_ULONG value;
};

const std::vector<Named> attribute_types{NAMED(CKA_CLASS),
                                         NAMED(CKA_TOKEN),
                                         NAMED(CKA_PRIVATE),
                                         NAMED(CKA_LABEL),
                                         NAMED(CKA_VALUE),
                                         NAMED(CKA_CERTIFICATE_TYPE),
                                         NAMED(CKA_ISSUER),
                                         NAMED(CKA_SERIAL_NUMBER),
                                         NAMED(CKA_TRUSTED),
                                         NAMED(CKA_CERTIFICATE_CATEGORY),
                                         NAMED(CKA_JAVA_MIDP_SECURITY_DOMAIN),
                                         NAMED(CKA_URL),
                                         NAMED(CKA_HASH_OF_SUBJECT_PUBLIC_KEY),
                                         NAMED(CKA_HASH_OF_ISSUER_PUBLIC_KEY),
                                         NAMED(CKA_NAME_HASH_ALGORITHM),
                                         NAMED(CKA_CHECK_VALUE),
                                         NAMED(CKA_KEY_TYPE),
                                         NAMED(CKA_SUBJECT),
                                         NAMED(CKA_ID),
                                         NAMED(CKA_SENSITIVE),
                                         NAMED(CKA_ENCRYPT),
                                         NAMED(CKA_DECRYPT),
                                         NAMED(CKA_WRAP),
                                         NAMED(CKA_UNWRAP),
                                         NAMED(CKA_SIGN),
                                         NAMED(CKA_SIGN_RECOVER),
                                         NAMED(CKA_VERIFY),
                                         NAMED(CKA_VERIFY_RECOVER),
                                         NAMED(CKA_DERIVE),
                                         NAMED(CKA_START_DATE),
                                         NAMED(CKA_END_DATE),
                                         NAMED(CKA_MODULUS),
                                         NAMED(CKA_MODULUS_BITS),
                                         NAMED(CKA_PUBLIC_EXPONENT),
                                         NAMED(CKA_PRIVATE_EXPONENT),
                                         NAMED(CKA_PRIME_1),
                                         NAMED(CKA_PRIME_2),
                                         NAMED(CKA_EXPONENT_1),
                                         NAMED(CKA_EXPONENT_2),
                                         NAMED(CKA_COEFFICIENT),
                                         NAMED(CKA_PUBLIC_KEY_INFO),
                                         NAMED(CKA_VALUE_LEN),
                                         NAMED(CKA_EXTRACTABLE),
                                         NAMED(CKA_LOCAL),
                                         NAMED(CKA_NEVER_EXTRACTABLE),
                                         NAMED(CKA_ALWAYS_SENSITIVE),
                                         NAMED(CKA_KEY_GEN_MECHANISM),
                                         NAMED(CKA_MODIFIABLE),
                                         NAMED(CKA_COPYABLE),
                                         NAMED(CKA_DESTROYABLE),
                                         NAMED(CKA_EC_PARAMS),
                                         NAMED(CKA_ALWAYS_AUTHENTICATE),
                                         NAMED(CKA_WRAP_WITH_TRUSTED),
                                         NAMED(CKA_WRAP_TEMPLATE),
                                         NAMED(CKA_UNWRAP_TEMPLATE),
                                         NAMED(CKA_ALLOWED_MECHANISMS),
                                         NAMED(CKA_VENDOR_DEFINED)};

const CK_RSA_PKCS_PSS_PARAMS pss{CKM_SHA256, CKG_MGF1_SHA256, 32};
const CK_RSA_PKCS_PSS_PARAMS long_salt{CKM_SHA256, CKG_MGF1_SHA256, 223};
const CK_RSA_PKCS_OAEP_PARAMS oaep{CKM_SHA_1, CKG_MGF1_SHA1, CKZ_DATA_SPECIFIED, nullptr, 0};
const CK_RSA_PKCS_OAEP_PARAMS oaep_256{CKM_SHA256, CKG_MGF1_SHA256, CKZ_DATA_SPECIFIED, nullptr, 0};

struct Mechanism {
    std::string name;
    CK_MECHANISM request;
    CK_FLAGS uses;
};

const std::vector<Mechanism> mechanisms{
    {"PKCS", plain(CKM_RSA_PKCS), CKF_SIGN | CKF_ENCRYPT | CKF_WRAP},
    {"X_509", plain(CKM_RSA_X_509), CKF_SIGN | CKF_ENCRYPT},
    {"SHA1_PKCS", plain(CKM_SHA1_RSA_PKCS), CKF_SIGN},
    {"SHA512_PKCS", plain(CKM_SHA512_RSA_PKCS), CKF_SIGN},
    {"PSS", with(CKM_RSA_PKCS_PSS, pss), CKF_SIGN},
    {"SHA256_PSS", with(CKM_SHA256_RSA_PKCS_PSS, pss), CKF_SIGN},
    {"OAEP", with(CKM_RSA_PKCS_OAEP, oaep), CKF_ENCRYPT | CKF_WRAP},
    {"SHA256", plain(CKM_SHA256), CKF_DIGEST},
    {"SHA224", plain(CKM_SHA224), CKF_DIGEST},
    {"OAEP_SHA256", with(CKM_RSA_PKCS_OAEP, oaep_256), 0},
    {"bad_PSS_hash", with(CKM_SHA384_RSA_PKCS_PSS, pss), 0},
    {"bad_PSS_salt", with(CKM_SHA256_RSA_PKCS_PSS, long_salt), 0},
    {"bad_PSS_size", plain(CKM_RSA_PKCS_PSS), 0},
    {"bad_OAEP_size", plain(CKM_RSA_PKCS_OAEP), 0},
    {"unknown", plain(CKM_VENDOR_DEFINED), 0},
};

const std::vector<std::string> objects{"private",  "public", "certificate",
                                       "imported", "secret", "none"};

struct Side {
    CK_FUNCTION_LIST *p11 = nullptr;
    CK_SLOT_ID slot = 0;
    CK_SESSION_HANDLE lasting = 0, session = 0; // the second is the scenario's
    std::map<std::string, CK_OBJECT_HANDLE> handles;

    CK_RV create(CK_SESSION_HANDLE in, const char *name, Template given)
    {
        std::vector<CK_ATTRIBUTE> attributes = attributes_of(given);
        return p11->C_CreateObject(in, attributes.data(), attributes.size(), &handles[name]);
    }

    // The names of the objects that it finds.
    Output search(Template wanted) const
    {
        std::vector<CK_ATTRIBUTE> attributes = attributes_of(wanted);
        CK_OBJECT_HANDLE found[16];
        CK_ULONG count = 0;
        const CK_RV result = p11->C_FindObjectsInit(session, attributes.data(), attributes.size());
        p11->C_FindObjects(session, found, 16, &count);
        p11->C_FindObjectsFinal(session);
        std::string names = std::to_string(count);
        for (const auto &[name, handle] : handles)
            if (std::count(found, found + count, handle))
                names += " " + name;
        return {result, to_bytes(names)};
    }

    void find_key(const char *name, CK_OBJECT_CLASS kind)
    {
        Template wanted{{CKA_CLASS, bytes_of(kind)}, {CKA_LABEL, to_bytes("web")}};
        CK_ULONG count = 0;
        p11->C_FindObjectsInit(lasting, attributes_of(wanted).data(), wanted.size());
        p11->C_FindObjects(lasting, &handles[name], 1, &count);
        p11->C_FindObjectsFinal(lasting);
        support::require(count == 1, std::string("finding the ") + name + " object");
    }

    CK_RV log_in(std::string pin = specimens().pin, CK_USER_TYPE user = CKU_USER) const
    {
        return p11->C_Login(lasting, user, reinterpret_cast<CK_UTF8CHAR *>(pin.data()), pin.size());
    }
};

bool fully_matches(const std::string &text, const std::string &pattern)
{
    static auto &compiled = *new std::map<std::string, regex_t>;
    const auto [entry, is_new] = compiled.try_emplace(pattern);
    if (is_new)
        support::require(
            regcomp(&entry->second, ("^(" + pattern + ")$").c_str(), REG_EXTENDED | REG_NOSUB) == 0,
            pattern);
    return regexec(&entry->second, text.c_str(), 0, nullptr, 0) == 0;
}

enum Room { ASKS_LENGTH, TOO_LITTLE, ENOUGH };
const char *const room_names[] = {"length", "short", "enough"};

// What a call wrote, or the length that it asked for.
Output receive(Room room, bool is_random, const std::function<CK_RV(CK_BYTE *, CK_ULONG *)> &call)
{
    Bytes out(2048);
    CK_ULONG length = room == ENOUGH ? out.size() : 0;
    const CK_RV result = call(room == ASKS_LENGTH ? nullptr : out.data(), &length);
    if (result != CKR_OK && result != CKR_BUFFER_TOO_SMALL)
        return {result};
    if (room != ENOUGH || is_random)
        return {result, bytes_of(length)};
    out.resize(length);
    return {result, out};
}

class Twin : public Token
{
protected:
    void SetUp() override;
    void TearDown() override;
    void fill_softhsm();
    void make_private_objects(Side &side) const;

    template <class T> const T &pick(const std::vector<T> &from)
    {
        return from[random.below(from.size())];
    }
    bool rarely() { return random.below(6) == 0; }
    Room pick_room() { return random.below(2) ? ENOUGH : static_cast<Room>(random.below(3)); }
    std::string pick_key(const char *right) { return rarely() ? pick(objects) : right; }
    const Mechanism &pick_mechanism(CK_FLAGS use);

    // Makes a call on both sides, and returns whether they agree. `agreed` is then its outcome.
    bool both(const std::string &what, const std::function<Output(Side &)> &call);
    bool read(const std::string &object, const Named &type, Room room);
    void in_new_session(const std::function<void()> &scenario);
    void run(size_t scenarios);

    void read_attribute();
    void search();
    void transform();
    void verify_signature();
    void create();
    void change();
    void wrap_and_unwrap();
    void use_session();
    void log_out_and_in();

    support::TempDirectory softhsm_files;
    Side ours, theirs;
    Template identity; // the label and ID
    support::Random random{1};
    Output agreed;
    size_t calls = 0;
    std::map<const Case *, size_t> allowed;
    std::set<std::string> unexplained;
};

/* ---- The two tokens -------------------------------------------------------------------------- */

void Twin::SetUp()
{
    Token::SetUp();
    if (!std::filesystem::exists(softhsm_path))
        GTEST_SKIP() << "SoftHSM is not installed";
    for (const char *name : {"bare.key", "pss.key"})
        std::filesystem::remove(keys.path(name));
    support::write_file(keys.path("web.crt"), specimens().leaf);
    require_pin();
    ours = {p11, 0, session, 0, {}};
    identity = {{CKA_LABEL, to_bytes("web")},
                {CKA_ID, attribute(find(CKO_PUBLIC_KEY, "web"), CKA_ID).bytes}};
    fill_softhsm();
    ASSERT_EQ(ours.log_in(), CKR_OK);
    for (Side *side : {&ours, &theirs}) {
        side->find_key("public", CKO_PUBLIC_KEY);
        side->find_key("certificate", CKO_CERTIFICATE);
        ASSERT_EQ(side->create(side->lasting, "imported", public_key_template(specimens().web)),
                  CKR_OK);
        side->handles["none"] = 1UL << 30;
        make_private_objects(*side);
    }
}

void Twin::TearDown()
{
    if (theirs.p11)
        theirs.p11->C_Finalize(nullptr);
    Token::TearDown();
}

// SoftHSM is told only what an import must say, so the other attributes are its own defaults.
void Twin::fill_softhsm()
{
    const auto check = [](CK_RV result) {
        support::require(result == CKR_OK, "setting up SoftHSM");
    };
    const std::string conf = softhsm_files.path("conf");
    std::filesystem::create_directory(softhsm_files.path("tokens"));
    support::write_file(conf, to_bytes("log.level = ERROR\ndirectories.tokendir = " +
                                       softhsm_files.path("tokens") + "\n"));
    setenv("SOFTHSM2_CONF", conf.c_str(), 1);
    check(reinterpret_cast<CK_C_GetFunctionList>(
        dlsym(dlopen(softhsm_path, RTLD_NOW), "C_GetFunctionList"))(&theirs.p11));

    Bytes pin = to_bytes(specimens().pin), label(32, ' ');
    CK_FUNCTION_LIST *soft = theirs.p11;
    check(soft->C_Initialize(nullptr));
    check(soft->C_InitToken(0, pin.data(), pin.size(), label.data()));
    check(soft->C_OpenSession(0, CKF_SERIAL_SESSION | CKF_RW_SESSION, nullptr, nullptr,
                              &theirs.lasting));
    check(theirs.log_in(specimens().pin, CKU_SO));
    check(soft->C_InitPIN(theirs.lasting, pin.data(), pin.size()));
    check(soft->C_Logout(theirs.lasting));
    check(theirs.log_in());

    const support::RsaKey &key = specimens().web;
    const CK_OBJECT_HANDLE certificate = find(CKO_CERTIFICATE, "web");
    const Template private_parts{
        {CKA_CLASS, bytes_of(CKO_PRIVATE_KEY)}, {CKA_SENSITIVE, {CK_TRUE}},
        {CKA_PRIVATE_EXPONENT, key.d.bytes()},  {CKA_PRIME_1, key.p.bytes()},
        {CKA_PRIME_2, key.q.bytes()},           {CKA_EXPONENT_1, key.dp.bytes()},
        {CKA_EXPONENT_2, key.dq.bytes()},       {CKA_COEFFICIENT, key.qinv.bytes()}};
    Template private_key = public_key_template(key, private_parts), of_certificate;
    private_key.erase(private_key.begin());
    for (const CK_ATTRIBUTE_TYPE type :
         {CKA_CLASS, CKA_CERTIFICATE_TYPE, CKA_VALUE, CKA_SUBJECT, CKA_ISSUER, CKA_SERIAL_NUMBER})
        of_certificate.emplace_back(type, attribute(certificate, type).bytes);
    for (Template given : {private_key, public_key_template(key), of_certificate}) {
        given.insert(given.end(), identity.begin(), identity.end());
        given.emplace_back(CKA_TOKEN, Bytes{CK_TRUE});
        check(theirs.create(theirs.lasting, "none", given));
    }
}

void Twin::make_private_objects(Side &side) const
{
    side.find_key("private", CKO_PRIVATE_KEY);
    EXPECT_EQ(side.create(side.lasting, "secret",
                          secret_key_template(
                              CKK_AES, {{CKA_VALUE, Bytes(16, 7)}, {CKA_EXTRACTABLE, {CK_TRUE}}})),
              CKR_OK);
}

/* ---- Comparing ------------------------------------------------------------------------------- */

bool Twin::both(const std::string &what, const std::function<Output(Side &)> &call)
{
    agreed = call(ours);
    const Output other = call(theirs);
    calls++;
    if (agreed == other)
        return true;

    for (const Difference &difference : differences) {
        for (const Case &known : difference.cases) {
            if (known.ours.contains(agreed.result) && known.softhsm.contains(other.result) &&
                fully_matches(what, known.calls)) {
                allowed[&known]++;
                return false;
            }
        }
    }
    std::ostringstream line;
    line << what << ": regrsa " << std::hex << agreed.result << " "
         << support::to_hex(agreed.bytes).substr(0, 20) << ", SoftHSM " << other.result << " "
         << support::to_hex(other.bytes).substr(0, 20);
    unexplained.insert(line.str());
    return false;
}

void Twin::in_new_session(const std::function<void()> &scenario)
{
    const CK_FLAGS flags = CKF_SERIAL_SESSION | (random.below(2) ? CKF_RW_SESSION : 0);
    for (Side *side : {&ours, &theirs})
        ASSERT_EQ(side->p11->C_OpenSession(side->slot, flags, nullptr, nullptr, &side->session),
                  CKR_OK);
    scenario();
    for (Side *side : {&ours, &theirs}) {
        side->p11->C_CloseSession(side->session);
        side->handles.erase("made");
    }
}

void Twin::run(size_t scenarios)
{
    const std::vector<void (Twin::*)()> kinds{
        &Twin::read_attribute,  &Twin::search,           &Twin::transform, &Twin::transform,
        &Twin::transform,       &Twin::verify_signature, &Twin::create,    &Twin::change,
        &Twin::wrap_and_unwrap, &Twin::use_session};
    in_new_session([&] {
        for (const std::string &object : objects)
            for (const Named &type : attribute_types)
                read(object, type, ENOUGH);
    });
    for (size_t scenario = 0; scenario < scenarios; scenario++)
        in_new_session([&] { scenario % 400 == 99 ? log_out_and_in() : (this->*pick(kinds))(); });
}

/* ---- The scenarios --------------------------------------------------------------------------- */

bool Twin::read(const std::string &object, const Named &type, Room room)
{
    return both(
        "GetAttributeValue " + object + " " + type.name + " " + room_names[room], [&](Side &side) {
            return receive(room, false, [&](void *out, CK_ULONG *length) {
                CK_ATTRIBUTE request{type.value, out, *length};
                const CK_RV result =
                    side.p11->C_GetAttributeValue(side.session, side.handles[object], &request, 1);
                *length = request.ulValueLen;
                return result;
            });
        });
}

void Twin::read_attribute()
{
    const std::string &object = pick(objects);
    const Named &type = pick(attribute_types);
    if (read(object, type, ENOUGH) && read(object, type, ASKS_LENGTH))
        read(object, type, TOO_LITTLE);
}

void Twin::search()
{
    const Template conditions{identity[0],
                              identity[1],
                              {CKA_LABEL, to_bytes("we")},
                              {CKA_LABEL, {}},
                              {CKA_ID, {1}},
                              {CKA_CLASS, bytes_of(CKO_PRIVATE_KEY)},
                              {CKA_CLASS, bytes_of(CKO_PUBLIC_KEY)},
                              {CKA_CLASS, bytes_of(CKO_CERTIFICATE)},
                              {CKA_CLASS, bytes_of(CKO_SECRET_KEY)},
                              {CKA_TOKEN, {CK_TRUE}},
                              {CKA_TOKEN, {CK_FALSE}},
                              {CKA_PRIVATE, {CK_TRUE}},
                              {CKA_SIGN, {CK_TRUE}},
                              {CKA_VERIFY, {CK_TRUE}},
                              {CKA_KEY_TYPE, bytes_of(CKK_RSA)},
                              {CKA_MODULUS, specimens().web.n.bytes()},
                              {CKA_SUBJECT, subject_of(specimens().leaf)},
                              {CKA_VENDOR_DEFINED, {1}}};
    Template wanted;
    std::string what = "FindObjects";
    for (size_t left = random.below(4); left > 0; left--) {
        const size_t index = random.below(conditions.size());
        wanted.push_back(conditions[index]);
        what += " " + std::to_string(index);
    }
    both(what, [&](Side &side) { return side.search(wanted); });
}

const Mechanism &Twin::pick_mechanism(CK_FLAGS use)
{
    for (const bool any = rarely();;)
        if (const Mechanism &mechanism = pick(mechanisms); any || mechanism.uses & use)
            return mechanism;
}

// Signing, encryption, decryption or a digest, with its calls in any order.
void Twin::transform()
{
    const std::string kind = pick<std::string>({"Sign", "Sign", "Encrypt", "Decrypt", "Digest"});
    const bool signs = kind == "Sign", digests = kind == "Digest", encrypts = kind == "Encrypt";
    const Mechanism &mechanism = pick_mechanism(signs     ? CKF_SIGN
                                                : digests ? CKF_DIGEST
                                                          : CKF_ENCRYPT);
    const std::string key = digests ? "none" : pick_key(encrypts ? "public" : "private");
    const std::string context = " " + mechanism.name + " " + key;
    const bool is_random =
        mechanism.name.ends_with("PSS") || (encrypts && mechanism.name != "X_509");
    CK_MECHANISM request = mechanism.request;

    Bytes input(rarely() ? pick<size_t>({1, 31, 214, 215, 245, 246, 256, 257}) : 32,
                rarely() ? 0xff : 1);
    if (mechanism.name == "X_509" && input.size() > 256 && kind != "Decrypt")
        input.pop_back(); // SoftHSM would end the process
    std::string shape = " " + std::to_string(input.size()) + (input[0] == 1 ? "" : "ff");
    if (kind == "Decrypt" && mechanism.uses & CKF_ENCRYPT && !rarely()) {
        input = encrypt(request, Bytes(32, 1), ours.handles["public"]).bytes;
        shape = " valid";
    }
    const auto begin = [&](Side &side) {
        const CK_FUNCTION_LIST &f = *side.p11;
        const CK_C_SignInit init = signs      ? f.C_SignInit
                                   : encrypts ? f.C_EncryptInit
                                              : f.C_DecryptInit;
        return Output{digests ? f.C_DigestInit(side.session, &request)
                              : init(side.session, &request, side.handles[key])};
    };
    if (!both(kind + "Init" + context, begin))
        return;

    std::string history = agreed.result == CKR_OK ? "" : " unbegun";
    for (int step = 0; step < 3; step++) {
        const std::string call =
            pick<std::string>({"", "", "", "", "Update", "Update", "Final", "Init"});
        const Room room = call == "Update" || call == "Init" ? ENOUGH : pick_room();
        const auto make_call = [&](Side &side) {
            const CK_FUNCTION_LIST &f = *side.p11;
            const CK_C_Sign whole = signs      ? f.C_Sign
                                    : digests  ? f.C_Digest
                                    : encrypts ? f.C_Encrypt
                                               : f.C_Decrypt;
            const CK_C_SignFinal final = signs      ? f.C_SignFinal
                                         : digests  ? f.C_DigestFinal
                                         : encrypts ? f.C_EncryptFinal
                                                    : f.C_DecryptFinal;
            if (call == "Init")
                return begin(side);
            if (call == "Update" && (signs || digests))
                return Output{(signs ? f.C_SignUpdate
                                     : f.C_DigestUpdate)(side.session, input.data(), input.size())};
            return receive(room, is_random, [&](CK_BYTE *out, CK_ULONG *length) {
                if (call == "Final")
                    return final(side.session, out, length);
                return (call.empty() ? whole
                        : encrypts   ? f.C_EncryptUpdate
                                     : f.C_DecryptUpdate)(side.session, input.data(), input.size(),
                                                        out, length);
            });
        };
        if (!both(kind + call + context + shape + " " + room_names[room] + history, make_call))
            return;
        if (agreed.result != CKR_OK && agreed.result != CKR_BUFFER_TOO_SMALL && call != "Init")
            history = " after an error";
        else if (agreed.result == CKR_OK && call == "Update")
            history = " after a part";
    }
}

// Each side verifies what either has signed, or something else.
void Twin::verify_signature()
{
    const Mechanism &mechanism = pick_mechanism(CKF_SIGN);
    const std::string key = pick_key(random.below(2) ? "public" : "imported");
    const std::string defect =
        pick<std::string>({"none", "none", "message", "signature", "length"});
    const bool in_parts = mechanism.name.starts_with("SHA") && random.below(2);
    const Side &signer = random.below(2) ? ours : theirs;
    CK_MECHANISM request = mechanism.request;
    Bytes input = random.bytes(32), signature(256);
    CK_ULONG length = signature.size();

    if (mechanism.uses & CKF_SIGN) {
        ASSERT_EQ(signer.p11->C_SignInit(signer.session, &request, signer.handles.at("private")),
                  CKR_OK);
        ASSERT_EQ(signer.p11->C_Sign(signer.session, input.data(), input.size(), signature.data(),
                                     &length),
                  CKR_OK);
    }
    input[0] ^= defect == "message";
    signature[99] ^= defect == "signature";
    length -= defect == "length";
    const std::string context = " " + mechanism.name + " " + key;
    bool same = both("VerifyInit" + context, [&](Side &side) {
        return Output{side.p11->C_VerifyInit(side.session, &request, side.handles[key])};
    });
    for (const char *time : {"", " again"}) {
        same = same && both("Verify" + context + " " + defect + time, [&](Side &side) {
                   if (!in_parts)
                       return Output{side.p11->C_Verify(side.session, input.data(), input.size(),
                                                        signature.data(), length)};
                   side.p11->C_VerifyUpdate(side.session, input.data(), input.size());
                   return Output{side.p11->C_VerifyFinal(side.session, signature.data(), length)};
               });
    }
}

struct Extra {
    std::string name;
    Template attribute;
};

const std::vector<Extra> extras{
    {"nothing", {}},
    {"label", {{CKA_LABEL, {'x'}}}},
    {"id", {{CKA_ID, {1, 2}}}},
    {"no_encrypt", {{CKA_ENCRYPT, {CK_FALSE}}}},
    {"sensitive", {{CKA_SENSITIVE, {CK_TRUE}}}},
    {"local", {{CKA_LOCAL, {CK_TRUE}}}},
    {"trusted", {{CKA_TRUSTED, {CK_TRUE}}}},
    {"long_flag", {{CKA_DERIVE, {0, 0}}}},
    {"short_date", {{CKA_START_DATE, {1}}}},
    {"curve", {{CKA_EC_PARAMS, {1}}}},
    {"unmodifiable", {{CKA_MODIFIABLE, {CK_FALSE}}}},
    {"undestroyable", {{CKA_DESTROYABLE, {CK_FALSE}}}},
};

void Twin::create()
{
    const bool is_secret = random.below(2);
    const Extra &extra = pick(extras);
    Template given = is_secret ? secret_key_template(CKK_AES, {{CKA_VALUE, random.bytes(32)},
                                                               {CKA_EXTRACTABLE, {CK_TRUE}}})
                               : public_key_template(specimens().bare);
    std::string what = std::string(is_secret ? " secret " : " imported ") + extra.name;
    if (rarely()) {
        given.erase(given.begin() + static_cast<long>(random.below(3)));
        what = " incomplete";
    } else {
        given.insert(given.end(), extra.attribute.begin(), extra.attribute.end());
    }
    if (!both("CreateObject" + what,
              [&](Side &side) { return Output{side.create(side.session, "made", given)}; }) ||
        agreed.result != CKR_OK)
        return;
    for (const auto &[type, value] : given)
        read("made", {"as given", type}, ENOUGH);
    for (int time = 0; time < 2; time++) {
        both("DestroyObject" + what, [&](Side &side) {
            return Output{side.p11->C_DestroyObject(side.session, side.handles["made"])};
        });
    }
}

// Copies an object, and changes the copy.
void Twin::change()
{
    const std::string &original = pick(objects);
    for (const std::string call : {"CopyObject", "SetAttributeValue"}) {
        Extra extra = pick(extras);
        extra.attribute.emplace_back(CKA_END_DATE, Bytes());
        if (call == "CopyObject")
            extra.attribute.emplace_back(CKA_TOKEN, Bytes{CK_FALSE});
        std::vector<CK_ATTRIBUTE> attributes = attributes_of(extra.attribute);
        const bool same = both(call + " " + original + " " + extra.name, [&](Side &side) {
            return Output{call == "CopyObject"
                              ? side.p11->C_CopyObject(side.session, side.handles[original],
                                                       attributes.data(), attributes.size(),
                                                       &side.handles["made"])
                              : side.p11->C_SetAttributeValue(side.session, side.handles["made"],
                                                              attributes.data(),
                                                              attributes.size())};
        });
        if (!same || agreed.result != CKR_OK)
            return;
        read("made", {"as given", attributes[0].type}, ENOUGH);
    }
}

// Each side unwraps what the other has wrapped.
void Twin::wrap_and_unwrap()
{
    const Mechanism &mechanism = pick_mechanism(CKF_WRAP);
    const std::string wrapping = pick_key("public"), subject = pick_key("secret"),
                      unwrapping = pick_key("private");
    const std::string defect = rarely() ? pick<std::string>({"damaged", "cut"}) : "whole";
    CK_MECHANISM request = mechanism.request;
    std::map<const Side *, Bytes> wrapped;
    const Room room = pick_room();

    if (!both("WrapKey " + mechanism.name + " " + wrapping + " " + subject + " " + room_names[room],
              [&](Side &side) {
                  return receive(room, true, [&](CK_BYTE *out, CK_ULONG *length) {
                      const CK_RV result =
                          side.p11->C_WrapKey(side.session, &request, side.handles[wrapping],
                                              side.handles[subject], out, length);
                      if (out && result == CKR_OK)
                          wrapped[&side == &ours ? &theirs : &ours].assign(out, out + *length);
                      return result;
                  });
              }) ||
        wrapped.empty())
        return;

    Template given = secret_key_template(CKK_GENERIC_SECRET, {{CKA_EXTRACTABLE, {CK_TRUE}}});
    if (both("UnwrapKey " + mechanism.name + " " + unwrapping + " " + defect,
             [&](Side &side) {
                 Bytes input = defect == "damaged" ? Bytes(256, 1) : wrapped[&side];
                 return Output{side.p11->C_UnwrapKey(
                     side.session, &request, side.handles[unwrapping], input.data(),
                     input.size() - (defect == "cut"), attributes_of(given).data(), given.size(),
                     &side.handles["made"])};
             }) &&
        agreed.result == CKR_OK && defect == "whole")
        read("made", NAMED(CKA_VALUE), ENOUGH);
}

void Twin::use_session()
{
    using Call = std::function<CK_RV(CK_FUNCTION_LIST &, CK_SESSION_HANDLE)>;
    CK_BYTE bytes[8] = {};
    CK_ULONG number = 0;
    CK_SESSION_INFO info;
    CK_MECHANISM_INFO about;
    const std::vector<std::pair<std::string, Call>> choices{
        {"CloseSession", [&](auto &f, auto s) { return f.C_CloseSession(s); }},
        {"GetSessionInfo",
         [&](auto &f, auto s) {
             const CK_RV result = f.C_GetSessionInfo(s, &info);
             return result ? result : info.state << 16 | info.flags;
         }},
        {"GetSessionInfo null", [&](auto &f, auto s) { return f.C_GetSessionInfo(s, nullptr); }},
        {"OpenSession parallel",
         [&](auto &f, auto) { return f.C_OpenSession(0, 0, nullptr, nullptr, &number); }},
        {"OpenSession no slot",
         [&](auto &f, auto) {
             return f.C_OpenSession(99, CKF_SERIAL_SESSION, nullptr, nullptr, &number);
         }},
        {"GetMechanismInfo unknown",
         [&](auto &f, auto) { return f.C_GetMechanismInfo(0, CKM_VENDOR_DEFINED, &about); }},
        {"Initialize", [&](auto &f, auto) { return f.C_Initialize(nullptr); }},
        {"FindObjectsInit", [&](auto &f, auto s) { return f.C_FindObjectsInit(s, nullptr, 0); }},
        {"FindObjects",
         [&](auto &f, auto s) {
             CK_OBJECT_HANDLE found;
             return f.C_FindObjects(s, &found, 1, &number);
         }},
        {"FindObjectsFinal", [&](auto &f, auto s) { return f.C_FindObjectsFinal(s); }},
        {"GenerateRandom", [&](auto &f, auto s) { return f.C_GenerateRandom(s, bytes, 8); }},
        {"SeedRandom", [&](auto &f, auto s) { return f.C_SeedRandom(s, bytes, 8); }},
        {"GetObjectSize", [&](auto &f, auto s) { return f.C_GetObjectSize(s, 0, &number); }},
        {"GetOperationState",
         [&](auto &f, auto s) { return f.C_GetOperationState(s, nullptr, &number); }},
        {"GetFunctionStatus", [&](auto &f, auto s) { return f.C_GetFunctionStatus(s); }},
        {"SignInit null", [&](auto &f, auto s) { return f.C_SignInit(s, nullptr, 0); }},
        {"Login again", [&](auto &f, auto s) { return f.C_Login(s, CKU_USER, bytes, 8); }},
        {"Login for a key",
         [&](auto &f, auto s) { return f.C_Login(s, CKU_CONTEXT_SPECIFIC, bytes, 8); }},
    };
    for (int step = 0; step < 4; step++) {
        const auto &choice = pick(choices);
        if (!both(choice.first,
                  [&](Side &side) { return Output{choice.second(*side.p11, side.session)}; }))
            return;
    }
}

void Twin::log_out_and_in()
{
    CK_MECHANISM request = plain(CKM_RSA_PKCS);
    const auto look = [&](const std::string &when) {
        both("FindObjects " + when, [&](Side &side) {
            return side.search({{CKA_PRIVATE, {CK_FALSE}}});
        });
        for (const char *object : {"private", "secret", "public", "imported"})
            read(object, NAMED(CKA_CLASS), ENOUGH);
        both("SignInit " + when, [&](Side &side) {
            return Output{side.p11->C_SignInit(side.session, &request, side.handles["private"])};
        });
    };
    for (const char *time : {"", " again"})
        both(std::string("Logout") + time,
             [&](Side &side) { return Output{side.p11->C_Logout(side.session)}; });
    look("logged out");
    both("FindObjects all", [&](Side &side) { return side.search({}); });
    both("Login wrong", [&](Side &side) { return Output{side.log_in("a wrong PIN")}; });
    both("Login", [&](Side &side) { return Output{side.log_in()}; });
    look("with an old handle");
    make_private_objects(ours);
    make_private_objects(theirs);
}

/* ---- The tests ------------------------------------------------------------------------------- */

TEST_F(Twin, DiffersFromSoftHsmOnlyForTheListedReasons)
{
    const bool is_full = support::count(false, true);
    run(support::count(300, 30000));
    printf("%zu calls\n", calls);
    for (const Difference &difference : differences) {
        size_t times = 0;
        for (const Case &known : difference.cases) {
            times += allowed[&known];
            EXPECT_TRUE(allowed[&known] || !is_full) << "never met: " << known.calls;
        }
        printf("%6zu  %s\n", times, difference.reason);
    }
    for (const std::string &line : unexplained)
        ADD_FAILURE() << line;
}

TEST_F(Twin, ControlAnotherCodeOrAttributeIsNoticed)
{
    static CK_FUNCTION_LIST faulty;
    faulty = *p11;
    faulty.C_Verify = [](CK_SESSION_HANDLE, CK_BYTE *, CK_ULONG, CK_BYTE *, CK_ULONG) {
        return CKR_OK;
    };
    ours.p11 = &faulty;
    Template other{{CKA_ID, {9}}};
    ASSERT_EQ(
        p11->C_SetAttributeValue(session, ours.handles["imported"], attributes_of(other).data(), 1),
        CKR_OK);
    in_new_session([&] { read("imported", NAMED(CKA_ID), ENOUGH); });
    for (int scenario = 0; scenario < 10; scenario++)
        in_new_session([&] { verify_signature(); });
    for (const char *start : {"Verify ", "GetAttributeValue imported CKA_ID"})
        EXPECT_TRUE(std::ranges::any_of(unexplained, [&](const std::string &line) {
            return line.starts_with(start);
        })) << start;
}

} // namespace
} // namespace pkcs11_test
// NOLINTEND(performance-inefficient-string-concatenation)
