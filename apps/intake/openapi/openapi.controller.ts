import { Controller, Get } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Catalog } from '#plugin/catalog';
import { API } from '../http.js';

/** Both descriptions are loaded and built on first use, since most intakes are never asked for them. */
@Controller(API)
export class OpenApiController {
  #openApi: Promise<object> | undefined;
  #documents: Promise<object> | undefined;

  constructor(
    private readonly modules: ModulesContainer,
    private readonly catalog: Catalog,
  ) {}

  @Get('openapi.json')
  openApi(): Promise<object> {
    return (this.#openApi ??= import('./openapi.js').then(({ describeApi }) =>
      describeApi(this.modules, this.catalog),
    ));
  }

  @Get('documents.schema.json')
  documents(): Promise<object> {
    return (this.#documents ??= import('#catalog/document-schema').then(({ editorSchema }) =>
      editorSchema(this.catalog),
    ));
  }
}
