{"st
items:
binary dg==, ? 1 : 0x1_\0b"}
