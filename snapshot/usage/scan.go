package usage

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

// Scan reads the sources that a cluster holds, all at once, and gives a record for each
// that is not skipped. What cannot be read is named in its coverage, and does not stop the rest.
func Scan(ctx context.Context, client *cluster.Client, surface snapshot.Surface, options Options) (snapshot.Records, error) {
	request := options.request(surface)
	request.Client = client
	request.Metrics = sync.OnceValues(func() (cluster.Metrics, error) { return client.Metrics(ctx, false) })
	wanted := slices.DeleteFunc(slices.Clone(sources), func(s source.Source) bool { return s.Read == nil || options.Skips(s.Name) })
	records := make(snapshot.Records, len(wanted))
	var reads sync.WaitGroup
	for i, source := range wanted {
		if known, found := options.Known.Of(source.Name); found {
			records[i] = known
			continue
		}
		reads.Go(func() { records[i] = read(ctx, source, request) })
	}
	reads.Wait()
	return records, ctx.Err()
}

func read(ctx context.Context, from source.Source, request source.Request) snapshot.Record {
	started := request.Client.Now().UTC()
	record := from.Read(ctx, request)
	record.Coverage.Source = from.Name
	record.Coverage.From = cmp.Or(record.Coverage.From, started)
	record.Coverage.To = request.Client.Now().UTC()
	return record
}

// ScanCoverage gives the coverage of each source that a scan reads, those that it skipped included.
func ScanCoverage(records snapshot.Records) []snapshot.Coverage {
	var all []snapshot.Coverage
	for _, source := range sources {
		if source.Read == nil {
			continue
		}
		if record, found := records.Of(source.Name); found {
			all = append(all, record.Coverage)
		} else {
			all = append(all, skipped(source.Name))
		}
	}
	return all
}
