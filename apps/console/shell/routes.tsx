import { Compass } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { Route, Router, Switch } from 'wouter';
import { AutomationPage } from '../automation/automation-page.js';
import { OverviewPage } from '../overview/overview-page.js';
import { Empty } from '../parts/empty.js';
import { Placeholder } from '../parts/loaded.js';
import { Page } from '../parts/page.js';
import { RESOURCES } from '../resources/collections.js';
import { ResourceList } from '../resources/resource-list.js';
import { NewPage, ResourcePage } from '../resources/resource-page.js';
import { RunsPage } from '../runs/run-list.js';
import { CrashGuard } from './crash-guard.js';
import { usePath } from './location.js';
import { Shell } from './shell.js';

const RunPage = lazy(() => import('../runs/run-page.js'));

export function Routes() {
  return (
    <Router hook={usePath} hrefs={(href) => `#${href}`}>
      <Shell>
        <CrashGuard>
          <Suspense fallback={<Placeholder />}>
            <Switch>
              <Route path="/" component={OverviewPage} />
              {(['automations', ...RESOURCES] as const).map((collection) => (
                <Route key={collection} path={`/${collection}/~new`}>
                  <NewPage collection={collection} />
                </Route>
              ))}
              <Route path="/automations/:name/:tab?">
                {({ name, tab }) => <AutomationPage name={name} tab={tab} />}
              </Route>
              <Route path="/runs" component={RunsPage} />
              <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
              {RESOURCES.map((collection) => (
                <Route<{ name?: string; tab?: string }> key={collection} path={`/${collection}/:name?/:tab?`}>
                  {({ name, tab }) =>
                    name ? (
                      <ResourcePage collection={collection} name={name} tab={tab} />
                    ) : (
                      <ResourceList collection={collection} />
                    )
                  }
                </Route>
              ))}
              <Route>
                <Page title="Not found">
                  <Empty icon={Compass} title="There is no such page">
                    Check the address, or choose a section.
                  </Empty>
                </Page>
              </Route>
            </Switch>
          </Suspense>
        </CrashGuard>
      </Shell>
    </Router>
  );
}
