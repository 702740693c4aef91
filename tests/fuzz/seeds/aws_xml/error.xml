<!DOCTYPE R [<!ENTITY e "<Code>x</Code>">]><R><Error>&e;<Message>m</Message></Error></R>
