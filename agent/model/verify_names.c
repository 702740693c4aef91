#include "model/verify_names.h"

#include "base/text.h"

bool verify_owns_namespace(const char *namespace)
{
	return text_after(namespace, VERIFY_PREFIX) || text_after(namespace, VERIFY_OTHER_PREFIX);
}

bool verify_owns_pod(const char *namespace, const char *name, bool exempt)
{
	return text_after(name, VERIFY_PREFIX) && (exempt || verify_owns_namespace(namespace));
}
