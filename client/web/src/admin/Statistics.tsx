import { useEffect, useState } from "preact/hooks";
import { className, request, requestJson, type Stats, type Tally } from "../api";
import { Bar, Title } from "../widgets";
import type { Session } from "./main";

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
  useEffect(() => void requestJson<Stats>("/v1/admin/stats", { token }).then(setStats, fail), []);
  const download = async () => {
    const href = URL.createObjectURL(await (await request("/v1/admin/stats?format=csv", { token })).blob());
    Object.assign(document.createElement("a"), { href, download: "biteai-stats.csv" }).click();
    URL.revokeObjectURL(href);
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
