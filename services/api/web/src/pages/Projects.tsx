import { Link } from "react-router-dom";
import { useProjects } from "../api/queries";
import type { ProjectItem } from "../api/types";
import { date, visible } from "../model/format";
import { projectName, scheduleName, stateCounts } from "../model/projects";
import { Badge, Heading, useTitle } from "../parts/basics";
import { Empty, Loaded } from "../parts/states";

function Row({ project }: { project: ProjectItem }) {
  const counts = stateCounts(project);
  return (
    <li>
      <span className="story">
        <Link to={project.project_id}>{visible(projectName(project))}</Link>
        <small className="muted">{visible(project.repo)}</small>
      </span>
      <span className="row">
        {counts.map((look) => (
          <Badge key={look.label} plain {...look} />
        ))}
        {!counts.length && <span className="muted">No findings</span>}
      </span>
      <small className="muted">
        {scheduleName(project.every_sec)} · {date(project.updated_at)}
      </small>
    </li>
  );
}

export function Projects() {
  useTitle("Projects");
  return (
    <>
      <Heading title="Projects" about="Each job of a repository starts where its last one ended." />
      <div className="card">
        <Loaded query={useProjects()}>
          {(projects) =>
            projects.length ? (
              <ul className="records" aria-label="Projects">
                {projects.map((it) => (
                  <Row key={it.project_id} project={it} />
                ))}
              </ul>
            ) : (
              <Empty title="No projects yet">
                <Link to="/new">Submit a repository</Link>, and it becomes one.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
