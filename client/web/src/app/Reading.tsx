import { useEffect, useRef, useState } from "preact/hooks";
import { className } from "../api/names";
import type { Settings } from "../api/types";
import { Bar, useObjectUrl } from "../ui/widgets";
import type { Check } from "./saved";

interface Props {
  settings: Settings;
  check: Check;
  reading: NonNullable<Check["reading"]>;
}

export function Reading({ settings, check, reading }: Props) {
  const url = useObjectUrl(check.photo);
  const [showMap, setShowMap] = useState(true);
  const ranked = Object.entries(reading.probabilities).sort((a, b) => b[1] - a[1]);
  return (
    <section class="card reading">
      <p class="eyebrow">From the photo{check.onDevice && ", checked on this device"}</p>
      <h2>{reading.summary}</h2>
      <div class="evidence">
        <ul class="bars" aria-label="Probabilities">
          {ranked.slice(0, 5).map(([id, share]) => (
            <Bar
              key={id}
              name={className(settings, id)}
              share={share}
              value={`${Math.round(share * 100)}%`}
              faint={!reading.shortlist.includes(id)}
            />
          ))}
        </ul>
        {url && (
          <figure>
            <div class="picture">
              <img src={url} alt="The part of your photo that was checked" />
              {reading.attention && showMap && <AttentionMap rows={reading.attention} />}
            </div>
            {reading.attention && (
              <label class="tick small">
                <input type="checkbox" checked={showMap} onChange={() => setShowMap(!showMap)} />
                Light up where the model looked
              </label>
            )}
          </figure>
        )}
      </div>
      <p class="small">{reading.caveat}</p>
      {check.note && <p class="small note">{check.note}</p>}
    </section>
  );
}

/** Veils in blue what the model passed over. A warm colour would look like a rash, and black like a bruise. */
function AttentionMap({ rows }: { rows: number[][] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const weights = rows.flat();
    const peak = Math.max(...weights);
    const shade = new ImageData(rows[0].length, rows.length);
    weights.forEach((weight, index) => shade.data.set([20, 50, 70, 150 * (1 - Math.sqrt(weight / peak))], 4 * index));
    canvas.current!.getContext("2d")!.putImageData(shade, 0, 0);
  }, [rows]);
  return <canvas ref={canvas} width={rows[0].length} height={rows.length} aria-hidden="true" />;
}
