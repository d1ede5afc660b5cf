// SPDX-License-Identifier: MIT OR GPL-2.0-only

import java.security.Key;
import java.security.KeyStore;
import java.security.Provider;
import java.security.Security;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;

/** Wraps an AES key with Java's own RSA and with the token's, and has the token undo each. */
class Unwrap {
    static final String RSA = "RSA/ECB/PKCS1Padding";

    public static void main(String[] args) throws Exception {
        Provider token = Security.getProvider("SunPKCS11").configure("java.cfg");
        KeyStore keys = KeyStore.getInstance("PKCS11", token);
        keys.load(null, null);
        Key aes = KeyGenerator.getInstance("AES").generateKey();

        for (Provider wrapper : new Provider[] {Security.getProvider("SunJCE"), token}) {
            Cipher cipher = Cipher.getInstance(RSA, wrapper);
            cipher.init(Cipher.WRAP_MODE, keys.getCertificate("web").getPublicKey());
            byte[] wrapped = cipher.wrap(aes);

            cipher = Cipher.getInstance(RSA, token);
            cipher.init(Cipher.DECRYPT_MODE, keys.getKey("web", null));
            System.out.println(Arrays.equals(cipher.doFinal(wrapped), aes.getEncoded()));
            cipher.init(Cipher.UNWRAP_MODE, keys.getKey("web", null));
            Key unwrapped = cipher.unwrap(wrapped, "AES", Cipher.SECRET_KEY);
            System.out.println(Arrays.equals(unwrapped.getEncoded(), aes.getEncoded()));
        }
    }
}
