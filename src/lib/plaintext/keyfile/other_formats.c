/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Names what a file holds instead of a key that regrsa reads, and the command that converts it. */
#include "reader.h"
#include "refusals.h"

#include "lib/pem/armour.h"

#include <openssl/crypto.h>

#include <string.h>

#define PIPED(command) "convert it with: " command " | regrsa import - -o SEALED"
#define HINT_KEYTOOL                                                                               \
    "convert it with: keytool -importkeystore -srckeystore FILE -destkeystore NEW.p12 "            \
    "-deststoretype pkcs12"
#define HINT_BASE64 PIPED("base64 -di FILE")
#define SSH_PUBLIC_KEY "an SSH public key, but no private key", "give the file without \".pub\""
#define BASE64_OF_BEGIN "LS0tLS1CRUdJTi"

enum place {
    FIRST_BYTES,
    TEXT_START, /* text is compared by its visible characters, so these marks have no spaces */
    IN_TEXT,
};

struct other_format {
    enum place place;
    const char *mark, *what, *hint;
};

/* The first row that matches names the file. */
static const struct other_format files[] = {
    {FIRST_BYTES, "\xfe\xed\xfe\xed", "a Java keystore (JKS)", HINT_KEYTOOL},
    {FIRST_BYTES, "\xce\xce\xce\xce", "a Java keystore (JCEKS)", HINT_KEYTOOL},
    {FIRST_BYTES, "\x1e\xf1\xb5\xb0", "a key in Microsoft's PVK format",
     PIPED("openssl rsa -provider default -provider legacy -inform PVK -in FILE")},
    {FIRST_BYTES, "\x07\x02", "a key in Microsoft's MSBLOB format",
     PIPED("openssl rsa -inform MSBLOB -in FILE")},
    {IN_TEXT, "BEGINREGRSASEALEDKEY", "a key that is already sealed",
     "to move it to another vault, use \"regrsa rewrap\""},
    {IN_TEXT, "BEGINREGRSAVAULT", "a vault, not a key", RR_HINT_PRIVATE_KEY},
    {IN_TEXT, "PuTTY-User-Key-File-", "a key in PuTTY's format",
     "convert it with: puttygen FILE -O private-openssh -o NEW"},
    {IN_TEXT, "BEGINSSH2ENCRYPTEDPRIVATEKEY", "a key in ssh.com's format",
     PIPED("ssh-keygen -i -f FILE")},
    {IN_TEXT, "BEGINPGP", "OpenPGP data", "convert the key to PKCS#8 first"},
    {IN_TEXT, "\"kty\"", "a JSON Web Key",
     PIPED(
         "node -p 'crypto.createPrivateKey({format: \"jwk\", key: JSON.parse(fs.readFileSync(0))})"
         ".export({type: \"pkcs8\", format: \"pem\"})' < FILE")},
    {IN_TEXT, "RSAKeyValue", "a key in .NET's XML format",
     PIPED("pwsh -c '$k = [Security.Cryptography.RSA]::Create(); "
           "$k.FromXmlString((Get-Content -Raw FILE)); $k.ExportPkcs8PrivateKeyPem()'")},
    {IN_TEXT, "Private-key-format:", "a DNSSEC key in BIND's format",
     "convert it with: softhsm2-keyconv --in FILE --out NEW"},
    {TEXT_START, BASE64_OF_BEGIN, "PEM text, encoded again in base64", HINT_BASE64},
    {TEXT_START, "MII", "base64 without PEM's BEGIN and END lines", HINT_BASE64},
    {TEXT_START, "MIACAQ", "base64 without PEM's BEGIN and END lines", HINT_BASE64},
    {TEXT_START, "ewo", "JSON, encoded in base64", "decode it first with: base64 -di FILE"},
    {TEXT_START, "eyJ", "JSON, encoded in base64", "decode it first with: base64 -di FILE"},
    {TEXT_START, "3082", "DER, written in hexadecimal", PIPED("xxd -r -p FILE")},
    {IN_TEXT, BASE64_OF_BEGIN,
     "PEM text in base64, as a Kubernetes secret or an environment file does",
     PIPED("grep -o '" BASE64_OF_BEGIN "[A-Za-z0-9+/=]*' FILE | base64 -d")},
    {IN_TEXT, "PRIVATEKEY", "a PEM key whose BEGIN line is missing or has lost its dashes",
     "its first line must look like -----BEGIN PRIVATE KEY-----, with five plain dashes each side"},
    {IN_TEXT, "CERTIFICATEREQUEST-----", "a certificate request, but no private key",
     RR_HINT_PRIVATE_KEY},
    {IN_TEXT, "CERTIFICATE-----", "a certificate, but no private key", RR_HINT_PRIVATE_KEY},
    {IN_TEXT, "PUBLICKEY", "a public key, but no private key", RR_HINT_PRIVATE_KEY},
    {IN_TEXT, "ssh-rsa", SSH_PUBLIC_KEY},
    {IN_TEXT, "ssh-ed25519", SSH_PUBLIC_KEY},
    {IN_TEXT, "ecdsa-sha2-", SSH_PUBLIC_KEY},
    {0},
};

/* What a PEM block's body starts with, when other text has been put in or around its lines. */
static const struct other_format quotations[] = {
    {TEXT_START, "\\", "a PEM key whose line ends are written as \\n, as in an environment file",
     PIPED("sed -E 's/(\\\\+[rn])+/\\n/g' FILE")},
    {TEXT_START, "&#", "a PEM key in XML or HTML, whose line ends are written as entities",
     PIPED("sed -E 's/&#(x0*[AaDd]|1[03]);/\\n/g' FILE")},
    {TEXT_START, ">", "a PEM key that is quoted, as in a mail", PIPED("tr -d '>' < FILE")},
    {TEXT_START, "#", "a PEM key that is commented out", PIPED("tr -d '#' < FILE")},
    {0},
};

/* `bytes` is what FIRST_BYTES looks at, and `text` its visible characters. */
static regrsa_status refuse_if_listed(const struct other_format *row, const uint8_t *bytes,
                                      size_t size, const char *text)
{
    for (; row->mark; row++) {
        const size_t length = strlen(row->mark);

        if ((row->place == FIRST_BYTES && size >= length && !memcmp(bytes, row->mark, length)) ||
            (row->place == TEXT_START && !strncmp(text, row->mark, length)) ||
            (row->place == IN_TEXT && strstr(text, row->mark)))
            return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, row->hint, "it holds %s", row->what);
    }
    return REGRSA_OK;
}

regrsa_status rr_refuse_if_quoted(const char *body, const uint8_t *file, size_t size)
{
    char first[2];

    rr_armour_squeeze(first, sizeof first, file, file + size);
    if (*body == '\\' && (*first == '{' || *first == '[' || *first == '"'))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, PIPED("jq -r '.. | strings' FILE"),
                            "it holds a PEM key inside a JSON string");
    if (strchr(body, '"') && strchr(body, '"') != strrchr(body, '"'))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED,
                            PIPED("cut -s -d '\"' -f 2 FILE | sed -E 's/(\\\\+[rn])+//g'"),
                            "it holds a PEM key whose lines are strings, as in source code");
    return refuse_if_listed(quotations, NULL, 0, body);
}

regrsa_status rr_refuse_unknown(const uint8_t *file, size_t size)
{
    if (size == 0)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_PRIVATE_KEY, "it is empty");

    char *text = OPENSSL_malloc(size + 1);
    if (!text)
        return rr_fail_memory();
    rr_armour_squeeze(text, size + 1, file, file + size);
    const regrsa_status status = refuse_if_listed(files, file, size, text);
    OPENSSL_clear_free(text, size + 1);
    RR_TRY(status);

    if (size >= 3 && file[0] == (V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE) &&
        (file[1] >= 0x80 || file[2] == V_ASN1_INTEGER) && rr_sequence_size(file, size) == 0)
        return rr_refuse_damaged("DER");
    return rr_fail_hint(REGRSA_ERR_FORMAT,
                        "give a PKCS#1, PKCS#8, PKCS#12, SEC1 or OpenSSH file; PEM text needs its "
                        "BEGIN and END lines",
                        "it holds no private key in a known format");
}
