// Pins crypto11 v2, with which test_recipes.py builds examples/pkcs11/tls_server.go too.
module tls_server

go 1.24.0

require github.com/eclipse-keypont/crypto11/v2 v2.0.3

require github.com/eclipse-keypont/pkcs11-go v1.6.2 // indirect
