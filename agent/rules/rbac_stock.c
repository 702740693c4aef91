#include "base/error.h"
#include "rules/rbac_model.h"

#define OBJECT(...) #__VA_ARGS__,

static const char *const objects[] = {
#include "rules/rbac_stock.inc"
};

int rbac_stock_add(struct rbac *rbac)
{
	EACH (text, objects) {
		CLEANUP(json_decref) json_t *object = json_loads(*text, 0, NULL);

		if (json_object_set_new(object, "apiVersion", json_string(RBAC_API_GROUP "/v1")) < 0)
			return error_no_memory();
		TRY(rbac_add(rbac, object, NULL, (struct rbac_origin){0}));
	}
	return 0;
}
