#include "guard/exposure.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "guard/kubelet_names.h"

enum { KEPT_MS = 24 * 3600 * MS_PER_SECOND };

/* 0 where the file system does not say. */
static int64_t birth_ms(DIR *directory, const char *name)
{
	struct statx status;

	if (statx(dirfd(directory), name, 0, STATX_BTIME, &status) < 0 || !(status.stx_mask & STATX_BTIME))
		return 0;
	return status.stx_btime.tv_sec * MS_PER_SECOND + status.stx_btime.tv_nsec / NS_PER_MS;
}

int exposure_note(const struct maps *maps, const char *pod_logs, const struct policy *policy,
		  int64_t detached_ms)
{
	CLEANUP(closedir) DIR *logs = opendir(pod_logs);
	const int64_t now = clock_wall_ms(), open_since = detached_ms ?: now - clock_monotonic_ms();
	int count = 0;

	/* Log directories outlast cgroups, so they also show the job that has already finished. */
	for (const struct dirent *entry; logs && (entry = file_next_entry(logs));) {
		struct exposure_record record = {.noted_ms = clock_monotonic_ms()};
		struct pod_record pod = {0};

		if (!kubelet_name_parse_logs(entry->d_name, &pod.identity))
			continue;

		const bool known = MAPS_GET(maps, MAP_PODS, &pod.identity.uid, &pod);
		const int64_t born = birth_ms(logs, entry->d_name);

		if ((born < open_since && (!known || pod.ended_ms)) ||
		    pod_decide(policy, &pod.identity, pod.contested).verdict == VERDICT_EXEMPT)
			continue;
		TEXT_COPY(record.uid, pod.identity.uid);
		TEXT_COPY(record.exposure.namespace, pod.identity.namespace);
		TEXT_COPY(record.exposure.name, pod.identity.name);
		record.exposure.ms = now - (born > open_since ? born : open_since);
		TRY(MAPS_PUT(maps, MAP_EXPOSURES, &record.uid, &record));
		count++;
	}
	return count;
}

int exposure_sweep(const struct maps *maps)
{
	CLEANUP_DONE(exposure_records_done) struct exposure_records records = {0};

	TRY(MAPS_LIST(maps, MAP_EXPOSURES, &records));
	LIST_EACH (record, &records)
		if (clock_monotonic_ms() - record->noted_ms > KEPT_MS)
			MAPS_DELETE(maps, MAP_EXPOSURES, &record->uid);
	return 0;
}
