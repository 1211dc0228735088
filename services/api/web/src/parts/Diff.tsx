import { parsePatch } from "diff";
import { Fragment, useMemo } from "react";
import { visible } from "../model/format";
import { Preformatted, Scroller } from "./basics";

const KINDS: Record<string, string> = { "+": "added", "-": "removed" };

function parse(text: string) {
  try {
    return parsePatch(text);
  } catch {
    return [];
  }
}

function Hunk({ hunk }: { hunk: ReturnType<typeof parse>[number]["hunks"][number] }) {
  let [before, after] = [hunk.oldStart, hunk.newStart];
  return hunk.lines.map((line, index) => {
    const sign = line.charAt(0) || " ";
    return (
      <tr key={index} className={KINDS[sign]}>
        <td className="gutter">{" -".includes(sign) && before++}</td>
        <td className="gutter">{" +".includes(sign) && after++}</td>
        <td>{visible(line.replace(/\r$/, ""))}</td>
      </tr>
    );
  });
}

/**
 * A unified diff. Unless every added and removed line of it is understood, it is shown raw.
 * `name` stands for that of its one file.
 */
export function Diff({ text, name }: { text: string; name?: string }) {
  const files = useMemo(() => parse(text), [text]);
  const isChange = (line: string) => /^[+-]/.test(line);
  const understood = files.flatMap((file) =>
    file.hunks.flatMap((hunk) => hunk.lines.filter(isChange)),
  );
  const headers = 2 * files.filter((file) => file.newFileName).length;
  if (
    !understood.length ||
    understood.length + headers !== text.split("\n").filter(isChange).length
  )
    return <Preformatted label="Diff" text={text} />;
  return (
    <Scroller label="Diff">
      <table className="code diff">
        <tbody>
          {files.map((file, number) =>
            file.hunks.map((hunk, index) => (
              <Fragment key={`${number} ${index}`}>
                <tr>
                  <th colSpan={3}>
                    {visible(name ?? file.newFileName.replace(/^b\//, ""))}:{hunk.oldStart}
                  </th>
                </tr>
                <Hunk hunk={hunk} />
              </Fragment>
            )),
          )}
        </tbody>
      </table>
    </Scroller>
  );
}
