#ifndef AES_H
#define AES_H

#include <stddef.h>
#include <stdint.h>

/* Each argument is two shares, whose XOR is the value. */
void aes_encrypt(uint8_t out[2][16], const uint8_t in[2][16], const uint8_t key[2][16]);

/* The platform provides this, and the masks come from it. */
int randombytes(uint8_t *buffer, size_t size);

#endif
