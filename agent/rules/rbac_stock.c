#include "base/error.h"
#include "rules/rbac_model.h"

#define OBJECT(...) #__VA_ARGS__,

static const char *const objects[] = {
#include "rules/rbac_stock.inc"
};

int rbac_stock_add(struct rbac *rbac)
{
	EACH (text, objects) {
		CLEANUP(json_decref) json_t *json = json_loads(*text, 0, NULL);
		const struct object object = {
			.group = RBAC_API_GROUP,
			.kind = JSON_TEXT_OR_EMPTY(json, "kind"),
			.namespace = JSON_TEXT_OR_EMPTY(json, "metadata", "namespace"),
			.name = JSON_TEXT_OR_EMPTY(json, "metadata", "name"),
			.json = json,
		};

		TRY(json ? rbac_add(rbac, &object) : error_no_memory());
	}
	return 0;
}
