#include "rules/secret_check.h"

#include "base/text.h"
#include "rules/phrase.h"

static int check_open(const struct secret_store *store, struct findings *findings)
{
	const struct finding finding = {
		.check = "secret-store-open",
		.severity = SEVERITY_HIGH,
		.kind = "ClusterSecretStore",
		.namespace = "",
		.name = store->name,
		.message =
			"Every namespace may use this store, so whoever may create an ExternalSecret anywhere can read its whole vault",
		.fix = "Set spec.conditions to the namespaces that need it, as [{namespaces: [NAME]}]",
		.file = store->origin.file,
		.line = store->origin.line,
		CHAIN({"create an ExternalSecret in any namespace",
		       PHRASE("%s, which admits any", store->title), "any secret in the vault"}),
	};

	return findings_add(findings, &finding);
}

int secret_check_open(const struct inventory *inventory, struct audit *audit)
{
	LIST_EACH (store, &inventory->stores)
		if (TRY(secret_store_is_open(*store)))
			TRY(check_open(*store, &audit->findings));
	return 0;
}

static int report_stalled(const struct store_use *use, const char *message, const char *fix,
			  struct findings *findings)
{
	const struct finding finding = {
		.check = "secret-store-stalled",
		.severity = SEVERITY_MEDIUM,
		.kind = "ExternalSecret",
		.namespace = use->namespace->name,
		.name = use->name,
		.message = message,
		.fix = fix,
		.file = use->origin.file,
		.line = use->origin.line,
	};

	return findings_add(findings, &finding);
}

static int check_use(const struct inventory *inventory, const struct store_use *use, struct audit *audit)
{
	const char *title = use->store_title;
	const struct secret_store *store =
		MAP_FIND(&inventory->stores_by_title, title, struct secret_store, entry);

	if (!store &&
	    inventory_lacks(inventory, text_after(title, "Cluster") ? "ClusterSecretStore" : "SecretStore"))
		return 0;
	if (!store)
		return report_stalled(
			use,
			PHRASE("Its %s is missing%s, so its Secret is never written or refreshed", title,
			       inventory_is_live(inventory) ? "" : " from the input"),
			"Create that store, or name one that exists", &audit->findings);

	const int admission = TRY(secret_store_admits(store, use->namespace->name, use->namespace->labels));

	if (admission == ADMISSION_UNKNOWN)
		return unexamined_add(
			&audit->unexamined,
			(struct unexamined_subject){"ExternalSecret", use->namespace->name, use->name,
						    use->origin, false},
			"whether %s admits it depends on its namespace's labels, which are not known", title);
	if (admission == ADMISSION_YES)
		return 0;
	return report_stalled(
		use,
		PHRASE("Its %s does not admit its namespace, so its Secret is never written or refreshed",
		       title),
		"Give the namespace a SecretStore of its own, or add it to that store's spec.conditions",
		&audit->findings);
}

int secret_check_stalled(const struct inventory *inventory, struct audit *audit)
{
	LIST_EACH (use, &inventory->store_uses)
		TRY(check_use(inventory, use, audit));
	return 0;
}
