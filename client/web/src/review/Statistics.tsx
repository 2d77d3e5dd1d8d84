import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { className } from "./names";
import type { Stats, Tally } from "../api/types";
import { offerFile } from "../ui/files";
import { Bar, Title } from "../ui/widgets";
import type { Session } from "./session";

const TOTALS = ["predictions", "waiting", "approved", "rejected"] as const;

function Chart({ title, rows, name = (key) => key }: { title: string; rows: Tally[]; name?(key: string): string }) {
  const most = Math.max(...rows.map((row) => row.predictions));
  return (
    <section class="card">
      <h2>{title}</h2>
      {!rows.length && <p class="small">Nothing yet.</p>}
      <ul class="bars">
        {rows.map(({ key, predictions }) => (
          <Bar key={key} name={name(key)} share={predictions / most} value={predictions.toLocaleString()} />
        ))}
      </ul>
    </section>
  );
}

export function Statistics({ session: { token, settings, fail } }: { session: Session }) {
  const [stats, setStats] = useState<Stats>();
  useEffect(() => void body(api({ token }).GET("/v1/admin/stats")).then((reply) => setStats(reply as Stats), fail), []);
  const download = async () => {
    const call = api({ token }).GET("/v1/admin/stats", { params: { query: { format: "csv" } }, parseAs: "blob" });
    offerFile(await body(call), "biteai-stats.csv");
  };
  const name = (key: string) => className(settings, key);
  return (
    <>
      <div class="heading">
        <Title>Statistics</Title>
        <button class="button" onClick={() => download().catch(fail)}>
          Download CSV
        </button>
      </div>
      {stats && (
        <>
          <div class="totals">
            {TOTALS.map((key) => (
              <p key={key} class="card">
                <strong>{stats.total[key].toLocaleString()}</strong> {key}
              </p>
            ))}
          </div>
          <div class="charts">
            <Chart title="Predictions by class" rows={stats.by_class} name={name} />
            <Chart title="Approved photos by label" rows={stats.by_label} name={name} />
            <Chart title="Predictions by week" rows={stats.by_week.slice(-12)} />
            <Chart title="Predictions by region" rows={stats.by_region.slice(0, 12)} />
            <Chart title="Busiest installs" rows={stats.by_install.slice(0, 12)} />
          </div>
        </>
      )}
    </>
  );
}
