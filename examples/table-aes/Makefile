CC = arm-none-eabi-gcc
CPU = cortex-m4
FLAW = 0
CFLAGS = -O2 -g -Wall -Wextra -Wconversion

# Always rebuilt, since make cannot see that FLAW or a flag has changed.
.PHONY: aes.elf clean

aes.elf: aes.c platform.c
	$(CC) -mcpu=$(CPU) -mthumb -mfloat-abi=soft $(CFLAGS) -DFLAW=$(FLAW) --specs=nosys.specs $^ -o $@

clean:
	$(RM) aes.elf
