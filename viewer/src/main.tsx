import "@xyflow/react/dist/base.css";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/pieces.css";
import "./styles/shell.css";
import "./styles/explore.css";
import "./styles/canvas.css";
import "./styles/lines.css";
import "./styles/details.css";
import "./styles/pages.css";
import "./styles/tags.css";
import "./styles/usage.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

import { cache } from "./api/queries";
import { App } from "./shell/App";
import { CrashScreen } from "./shell/CrashScreen";
import { restoreTheme } from "./shell/theme";

restoreTheme();
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <CrashScreen>
      <QueryClientProvider client={cache}>
        <App />
      </QueryClientProvider>
    </CrashScreen>
  </StrictMode>,
);
