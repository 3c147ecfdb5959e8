import { IsIn, IsOptional, IsString, Matches } from 'class-validator';
import { WINDOWS } from '#automation/activity/domain/series';
import { OVERVIEW_CURSOR } from '#automation/activity/store/read-overview';
import type { ActivityWindow, OverviewFilter } from '#client/watch-answers';
import { EVENT_CURSOR } from '#ports/thread/recent-events';
import { AFTER, PageQuery } from './requests.js';

export class OverviewQuery extends PageQuery {
  @IsOptional() @Matches(OVERVIEW_CURSOR, AFTER) after: string | undefined;
  @IsString() search = '';
  @IsIn(['all', 'ailing', 'paused']) show: OverviewFilter = 'all';
}

export class ActivityQuery {
  @IsIn(Object.keys(WINDOWS)) window: ActivityWindow = '1h';
}

export class ThreadEventsQuery extends PageQuery {
  @IsOptional() @Matches(EVENT_CURSOR, AFTER) after: string | undefined;
}
