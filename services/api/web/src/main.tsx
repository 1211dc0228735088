import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Route, Routes } from "react-router-dom";
import { queryClient } from "./api/queries";
import { Approvals } from "./pages/Approvals";
import { Coverage } from "./pages/Coverage";
import { Findings } from "./pages/Findings";
import { JobFrame } from "./pages/JobFrame";
import { Log } from "./pages/Log";
import { NewTask } from "./pages/NewTask";
import { Overview } from "./pages/Overview";
import { ProjectPage } from "./pages/Project";
import { Projects } from "./pages/Projects";
import { TaskPage } from "./pages/Task";
import { Tasks } from "./pages/Tasks";
import { Shell } from "./parts/Shell";
import { NotFound } from "./parts/states";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/pages.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <BrowserRouter>
        <Routes>
          <Route element={<Shell />}>
            <Route index element={<Tasks />} />
            <Route path="new" element={<NewTask />} />
            <Route path="approvals" element={<Approvals />} />
            <Route path="projects" element={<Projects />} />
            <Route path="projects/:id" element={<ProjectPage />} />
            <Route path="tasks/:id" element={<TaskPage />} />
            <Route path="jobs/:id" element={<JobFrame />}>
              <Route index element={<Overview />} />
              <Route path="log" element={<Log />} />
              <Route path="findings/:finding?" element={<Findings />} />
              <Route path="coverage" element={<Coverage />} />
            </Route>
            <Route path="*" element={<NotFound title="There is no such page" />} />
          </Route>
        </Routes>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
